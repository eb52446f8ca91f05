import { DescribeDaemon, ListDaemonsWithAccess, RevokeDaemon, TrustDaemon } from '@wails/go/app/DaemonsService';
import type { fleet } from '@wails/go/models';
import { Plus, Server } from 'lucide-react';
import { useState } from 'react';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  Card,
  DialogButton,
  EmptyState,
  ErrorNotice,
  FormDialog,
  JobProgress,
  LongList,
  Row,
  Section,
  TextArea,
  TextField,
  Untrusted,
} from '../../components';
import { Fingerprint } from '../../holders/Fingerprint';
import { OutcomeDialog } from '../../reports/Outcome';
import { AllHolders } from './AllHolders';
import { Relay } from './Relay';
import { SharedFolders } from './SharedFolders';

export function DaemonsPage() {
  return (
    <>
      <TrustedDaemons />
      <AllHolders />
      <Relay />
      <SharedFolders />
    </>
  );
}

function TrustedDaemons() {
  const { data: daemons, error } = useLive(ListDaemonsWithAccess);
  // Kept here, since its row is gone before the outcome has been read.
  const [revoking, setRevoking] = useState<fleet.Daemon>();
  const trust = (
    <DialogButton label="Trust a daemon…" variant="primary" icon={Plus}>
      {(close) => <TrustDialog onClose={close} />}
    </DialogButton>
  );
  return (
    <Section
      title="Trusted daemons"
      description="A daemon is Keyward on a server. A trusted one can use your agents’ secrets without your phrase."
      action={trust}
    >
      <ErrorNotice error={error} />
      <LongList items={daemons ?? []} first={50} keyOf={({ fingerprint }) => fingerprint}>
        {(daemon) => (
          <Row
            icon={Server}
            title={<Untrusted text={daemon.name || 'Unnamed daemon'} />}
            description={
              <span className="mono">
                <Untrusted text={daemon.fingerprint} />
              </span>
            }
          >
            {daemon.elsewhere && <Badge tone="warning">Trusted on another computer</Badge>}
            <Button size="small" onClick={() => setRevoking(daemon)}>
              Revoke…
            </Button>
          </Row>
        )}
      </LongList>
      {daemons?.length === 0 && (
        <Card>
          <EmptyState icon={Server} title="No daemon is trusted">
            On the server, run <code>keyward daemons key</code>, and paste what it prints here.
          </EmptyState>
        </Card>
      )}
      {revoking && <RevokeDialog daemon={revoking} onClose={() => setRevoking(undefined)} />}
    </Section>
  );
}

function TrustDialog({ onClose }: { onClose: () => void }) {
  const [key, setKey] = useState('');
  const [name, setName] = useState('');
  const [described, setDescribed] = useState<fleet.Daemon>();
  const [compared, setCompared] = useState(false);
  const [outcome, setOutcome] = useState<fleet.Handover>();

  async function describe() {
    setCompared(false);
    setDescribed(await DescribeDaemon(key));
  }

  if (outcome) {
    return (
      <OutcomeDialog
        title="Daemon trusted"
        outcome={outcome}
        next="Copy the ones that it should serve to the server now."
        meanwhile="Each follows when it is next opened."
        onClose={onClose}
      />
    );
  }
  if (described) {
    return (
      <FormDialog
        key="compare"
        title="Compare the fingerprint"
        submitLabel="Trust"
        ready={compared}
        progress={<JobProgress job="daemon" label="Updating your agents" />}
        onSubmit={async () => setOutcome(await TrustDaemon(described.key, name))}
        onBack={() => setDescribed(undefined)}
        onClose={onClose}
      >
        <Fingerprint fingerprint={described.fingerprint} whose="The server" compared={compared} onCompared={setCompared}>
          This daemon will be able to read every secret of every agent of yours that it gets a copy of.
        </Fingerprint>
      </FormDialog>
    );
  }
  return (
    <FormDialog title="Trust a daemon" submitLabel="Continue" ready={key.trim() !== ''} onSubmit={describe} onClose={onClose}>
      <TextArea
        label="Its public key"
        mono
        rows={2}
        value={key}
        onChange={setKey}
        hint="What “keyward daemons key” prints on the server, or the text of its runtime-enc-key.pub."
      />
      <TextField label="Name" placeholder="Optional, such as Office server" value={name} onChange={setName} />
    </FormDialog>
  );
}

function RevokeDialog({ daemon, onClose }: { daemon: fleet.Daemon; onClose: () => void }) {
  const [outcome, setOutcome] = useState<fleet.Handover>();
  if (outcome) {
    return (
      <OutcomeDialog
        title="Daemon revoked"
        outcome={outcome}
        meanwhile="These are still under keys that the daemon has seen. Each follows when it is next opened."
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      danger
      title={<Untrusted text={`Revoke ${daemon.name || daemon.fingerprint}?`} />}
      description={
        'The agents that it could open get new data keys, and their share passwords stop working. ' +
        'It may have kept the secrets that it has seen, so you get a list of those to change.'
      }
      submitLabel="Revoke"
      progress={<JobProgress job="daemon" label="Replacing keys" />}
      onSubmit={async () => setOutcome(await RevokeDaemon(daemon.fingerprint))}
      onClose={onClose}
    />
  );
}
