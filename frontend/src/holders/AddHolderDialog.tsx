import { AddHolder, DescribeHolder } from '@wails/go/app/SharingService';
import type { agent, custody } from '@wails/go/models';
import { useState } from 'react';
import { Card, Checkbox, CommandRow, FormDialog, MessageDialog, Notice, TextArea, TextField } from '../components';
import { saysSomething, useReport } from '../reports/Reports';
import { Fingerprint } from './Fingerprint';

export function AddHolderDialog({ details, onClose }: { details: agent.Details; onClose: () => void }) {
  const tell = useReport();
  const [key, setKey] = useState('');
  const [name, setName] = useState('');
  const [canSign, setCanSign] = useState(false);
  const [holder, setHolder] = useState<custody.KeyHolder>();
  const [compared, setCompared] = useState(false);
  const [report, setReport] = useState<custody.Report>();

  async function describe() {
    setCompared(false);
    setHolder(await DescribeHolder(key, name));
  }

  if (report) {
    const finish = () => {
      onClose();
      if (saysSomething(report)) tell('Access given', report);
    };
    return <NextSteps details={details} onClose={finish} />;
  }
  if (holder) {
    return (
      <FormDialog
        key="compare"
        title="Compare the fingerprint"
        submitLabel="Give access"
        ready={compared}
        onSubmit={async () => setReport(await AddHolder(details.path, holder.key, holder.name, canSign))}
        onBack={() => setHolder(undefined)}
        onClose={onClose}
      >
        <Fingerprint fingerprint={holder.fingerprint} whose="The holder’s computer" compared={compared} onCompared={setCompared}>
          This key will read every secret of this agent, also those that you add later.
          {canSign && ' It will also sign as the agent and decrypt its mail. Only a new DID for the agent takes that back.'}
        </Fingerprint>
      </FormDialog>
    );
  }
  return (
    <FormDialog
      title="Add a holder"
      description="A holder uses this agent’s secrets on its own computer, and can approve nothing."
      submitLabel="Continue"
      ready={key.trim() !== ''}
      onSubmit={describe}
      onClose={onClose}
    >
      <TextArea label="Its public key" mono rows={2} value={key} onChange={setKey} hint="What “keyward daemons key” prints there." />
      <TextField label="Name" placeholder="Such as CI, or a teammate’s name" value={name} onChange={setName} />
      <Checkbox
        label="Let it sign as the agent"
        description="For a server that sends and decrypts the agent’s mail."
        checked={canSign}
        onChange={setCanSign}
      />
    </FormDialog>
  );
}

function NextSteps({ details, onClose }: { details: agent.Details; onClose: () => void }) {
  const command = `keyward identity follow ${details.owner_did}`;
  return (
    <MessageDialog title="Access given" description="Now push this agent to the holder, or send its file." onClose={onClose}>
      <Card>
        <CommandRow title="There, run this once" command={command} />
      </Card>
      <Notice>
        A CI job instead sets <code>KEYWARD_OWNER</code> to that DID, and <code>KEYWARD_RUNTIME_KEY</code> to the text of its key file.
      </Notice>
    </MessageDialog>
  );
}
