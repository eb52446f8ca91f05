import { ConnectRelay, DisconnectRelay, ReadRelay } from '@wails/go/app/RelayService';
import type { app } from '@wails/go/models';
import { Cable } from 'lucide-react';
import { useState } from 'react';
import { asSentence, inSentences } from '../../common/errors';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  Card,
  DialogButton,
  ErrorNotice,
  FormDialog,
  PasswordField,
  Row,
  Section,
  TextField,
  Untrusted,
  useGatewayKey,
} from '../../components';

export function Relay() {
  const { data: relay, error } = useLive(ReadRelay);
  return (
    <Section title="Key relay" description="It unlocks private agents on a daemon, for as long as Keyward is open and connected.">
      <ErrorNotice error={error} />
      {relay && <Card>{relay.on ? <Connection relay={relay} /> : <NoConnection relay={relay} />}</Card>}
      {relay?.failure && <ErrorNotice error={inSentences(relay.failure)} />}
    </Section>
  );
}

function Connection({ relay: { address, status } }: { relay: app.RelayState }) {
  const trying = status.problem === '' ? 'Connecting…' : `${asSentence(status.problem)} It goes on trying.`;
  return (
    <Row
      icon={Cable}
      title={<Untrusted text={address} />}
      description={status.connected ? `${count(status.unlocked, 'agent')} unlocked there.` : <Untrusted text={trying} />}
    >
      {status.connected && <Badge tone="success">Connected</Badge>}
      {!status.connected && status.problem !== '' && <Badge tone="warning">Not reached</Badge>}
      <Button size="small" onClick={() => void DisconnectRelay()}>
        Disconnect
      </Button>
    </Row>
  );
}

function NoConnection({ relay }: { relay: app.RelayState }) {
  return (
    <Row
      icon={Cable}
      title="Not connected"
      description={relay.has_key ? 'Private agents on your daemons are locked.' : 'First bind a private agent to a daemon, in its Security tab.'}
    >
      <DialogButton label="Connect…" disabled={!relay.has_key}>
        {(close) => <ConnectDialog lastAddress={relay.address} onClose={close} />}
      </DialogButton>
    </Row>
  );
}

function ConnectDialog({ lastAddress, onClose }: { lastAddress: string; onClose: () => void }) {
  const [address, setAddress] = useState(lastAddress);
  const [passphrase, setPassphrase] = useState('');
  const gateway = useGatewayKey(address);
  return (
    <FormDialog
      title="Connect the key relay"
      submitLabel="Connect"
      ready={address.trim() !== '' && passphrase !== '' && gateway.ready}
      onSubmit={() => ConnectRelay(address, passphrase, gateway.key).then(onClose)}
      onClose={onClose}
    >
      <TextField label="Daemon’s address" placeholder="host:7295" value={address} onChange={setAddress} />
      <PasswordField label="Relay passphrase" value={passphrase} onChange={setPassphrase} />
      {gateway.field}
    </FormDialog>
  );
}
