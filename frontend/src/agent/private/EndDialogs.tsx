import { DiscardPrivate, EndPrivate, ResetPassphrase } from '@wails/go/app/PrivateService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { Notice, RepeatedPasswordFields, TextField, useRepeatedPassword } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ConversionDialog } from './ConversionDialog';

export function TurnOffDialog({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <ConversionDialog
      title="Turn privacy off?"
      description="Everything is decrypted, and anyone who gets the file can read its conversation and files. Its secrets stay sealed."
      submitLabel="Decrypt"
      change={(authority) => EndPrivate(path, authority)}
      done="The agent is no longer private"
      onClose={onClose}
    />
  );
}

interface LostProps {
  path: string;
  privacy: agent.Privacy;
  onClose: () => void;
}

/** Nothing has to be deleted while the key is still open. */
export function LostPassphraseDialog(props: LostProps) {
  // As it was at the click, so that the dialog never turns into the other one.
  const [unlocked] = useState(props.privacy.state === 'unlocked');
  return unlocked ? <ResetDialog {...props} /> : <DiscardDialog {...props} />;
}

function ResetDialog({ path, onClose }: LostProps) {
  const fresh = useRepeatedPassword();
  return (
    <ConversionDialog
      size="large"
      title="It is still unlocked, so nothing is lost"
      description={
        'Set a new passphrase before the agent locks, and it keeps everything. ' +
        'To delete its encrypted content instead, lock it first.'
      }
      passphraseLabel={null}
      submitLabel="Set passphrase"
      ready={fresh.ready}
      change={({ drop_unopened }) => ResetPassphrase(path, fresh.value, drop_unopened)}
      done="Passphrase changed"
      onClose={onClose}
    >
      <RepeatedPasswordFields label="New passphrase" password={fresh} />
    </ConversionDialog>
  );
}

function DiscardDialog({ path, privacy, onClose }: LostProps) {
  const [typed, setTyped] = useState('');
  const otherWay = (privacy.phrase && 'Your twelve words') || (privacy.escrow && 'The escrow passphrase');
  return (
    <ChangeDialog
      danger
      title="Delete what is encrypted?"
      description={
        'A lost passphrase cannot be reset, but the agent can go on without its encrypted content. ' +
        'It keeps its identity, settings and secrets.'
      }
      submitLabel="Delete for good"
      ready={typed.trim().toLowerCase() === 'delete'}
      change={() => DiscardPrivate(path)}
      done="The encrypted content was deleted"
      onClose={onClose}
    >
      {otherWay && <Notice title="There is another way in">{otherWay} can be typed in place of the passphrase.</Notice>}
      <Notice tone="warning" title="This cannot be undone">
        Its conversation, messages and log are deleted{privacy.workspace && ', and its files and memory are emptied'}.
      </Notice>
      <TextField label="Type “delete” to go on" value={typed} onChange={setTyped} />
    </ChangeDialog>
  );
}
