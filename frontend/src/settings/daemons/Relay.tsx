import { ChangeRelayPassphrase, ConnectRelay, DisconnectRelay, ReadRelay, ResetRelayPassphrase } from '@wails/go/app/RelayService';
import type { app } from '@wails/go/models';
import { Cable } from 'lucide-react';
import { useState } from 'react';
import { inSentences } from '../../common/errors';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  Card,
  Checkbox,
  DialogButton,
  ErrorNotice,
  FormDialog,
  Notice,
  PasswordField,
  RepeatedPasswordFields,
  Row,
  Section,
  TextField,
  Untrusted,
  useGatewayKey,
  useRepeatedPassword,
  useToast,
} from '../../components';
import { stillTrying } from './stillTrying';

export function Relay() {
  const { data: relay, error } = useLive(ReadRelay);
  const change = relay?.has_key && (
    <DialogButton label="Change passphrase…" variant="ghost">
      {(close) => <PassphraseDialog onClose={close} />}
    </DialogButton>
  );
  return (
    <Section
      title="Key relay"
      description="It unlocks private agents on a daemon, for as long as Keyward is open and connected."
      action={change}
    >
      <ErrorNotice error={error} />
      {relay && <Card>{relay.on ? <Connection relay={relay} /> : <NoConnection relay={relay} />}</Card>}
      {relay?.failure && <ErrorNotice error={inSentences(relay.failure)} />}
    </Section>
  );
}

function Connection({ relay: { address, status } }: { relay: app.RelayState }) {
  return (
    <Row
      icon={Cable}
      title={<Untrusted text={address} />}
      description={
        status.connected ? `${count(status.unlocked, 'agent')} unlocked there.` : <Untrusted text={stillTrying(status.problem)} />
      }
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
      description={
        relay.has_key ? 'Private agents on your daemons are locked.' : 'First bind a private agent to a daemon, in its Security tab.'
      }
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

function PassphraseDialog({ onClose }: { onClose: () => void }) {
  const toast = useToast();
  const [old, setOld] = useState('');
  const [lost, setLost] = useState(false);
  const fresh = useRepeatedPassword();
  async function change() {
    await (lost ? ResetRelayPassphrase(fresh.value) : ChangeRelayPassphrase(old, fresh.value));
    onClose();
    toast.success('Relay passphrase changed', lost ? 'Now bind each agent again, in its Security tab.' : 'Its agents stay bound.');
  }
  return (
    <FormDialog
      size="large"
      title="Change the relay’s passphrase"
      submitLabel={lost ? 'Reset the relay' : 'Save'}
      ready={fresh.ready && (lost || old !== '')}
      onSubmit={change}
      onClose={onClose}
    >
      {!lost && <PasswordField label="Current relay passphrase" value={old} onChange={setOld} />}
      <Checkbox label="I lost the current one" checked={lost} onChange={setLost} />
      {lost && (
        <Notice tone="warning">
          The relay gets a new key. No agent loses anything, but each must be bound again, and brought to its daemon.
        </Notice>
      )}
      <RepeatedPasswordFields label="New relay passphrase" password={fresh} />
    </FormDialog>
  );
}
