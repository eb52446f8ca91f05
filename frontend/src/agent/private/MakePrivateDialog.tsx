import { MakePrivate, PrivateWarning } from '@wails/go/app/PrivateService';
import { useState } from 'react';
import { useAsync } from '../../common/useAsync';
import { Checkbox, ErrorNotice, FormDialog, Notice, RepeatedPasswordFields, useRepeatedPassword } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ConversionProgress } from './ConversionDialog';

export function MakePrivateDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const warning = useAsync(PrivateWarning);
  const [understood, setUnderstood] = useState(false);
  const [warned, setWarned] = useState(false);
  const passphrase = useRepeatedPassword();
  const escrow = useRepeatedPassword();
  const [withEscrow, setWithEscrow] = useState(false);
  const [phrase, setPhrase] = useState(false);
  const [workspace, setWorkspace] = useState(true);

  if (!warned) {
    return (
      <FormDialog
        key="warning"
        title="Make this agent private"
        description={
          'Its conversation, messages and log are encrypted, so that someone who gets the file cannot read them. ' +
          'It runs only while you have it unlocked.'
        }
        submitLabel="Continue"
        ready={understood && warning.data !== undefined}
        onSubmit={() => setWarned(true)}
        onClose={onClose}
      >
        <Notice tone="danger" title="A lost passphrase cannot be reset">
          {warning.data}
        </Notice>
        <ErrorNotice error={warning.error} />
        <Checkbox label="I understand that nobody can recover it for me" checked={understood} onChange={setUnderstood} />
      </FormDialog>
    );
  }
  return (
    <ChangeDialog
      key="choices"
      size="large"
      title="Choose its passphrase"
      submitLabel="Encrypt"
      ready={passphrase.ready && (!withEscrow || escrow.ready)}
      progress={<ConversionProgress />}
      change={() => MakePrivate(path, { passphrase: passphrase.value, escrow: withEscrow ? escrow.value : '', phrase, workspace })}
      done="The agent is private"
      onBack={() => setWarned(false)}
      onClose={onClose}
    >
      <RepeatedPasswordFields label="New passphrase" password={passphrase} />
      <Checkbox
        label="Encrypt its files too"
        description="Its memory, and the other files that it keeps inside itself."
        checked={workspace}
        onChange={setWorkspace}
      />
      <Checkbox
        label="Let my recovery phrase open it"
        description="The phrase is also kept on this computer, so the agent is then only as safe as your key store."
        checked={phrase}
        onChange={setPhrase}
      />
      <Checkbox
        label="Add an escrow passphrase"
        description="A second way in, for a safe or a colleague."
        checked={withEscrow}
        onChange={setWithEscrow}
      />
      {withEscrow && <RepeatedPasswordFields label="Escrow passphrase" againLabel="Type the escrow again" password={escrow} />}
    </ChangeDialog>
  );
}
