import { useState, type ReactNode } from 'react';
import { FormDialog, Notice, TextField, useToast } from '../../components';

export function WipeDialog({
  wipe,
  onClose,
  children,
}: {
  wipe: () => Promise<void>;
  onClose: () => void;
  children?: ReactNode;
}) {
  const toast = useToast();
  const [typed, setTyped] = useState('');
  async function submit() {
    await wipe();
    toast.success('Agent wiped', 'Claim it to give it a new identity.');
    onClose();
  }
  return (
    <FormDialog
      title="Wipe this agent’s keys?"
      description={children}
      submitLabel="Wipe"
      danger
      ready={typed.trim().toLowerCase() === 'wipe'}
      onSubmit={submit}
      onClose={onClose}
    >
      <Notice tone="warning" title="This cannot be undone">
        Its signing key and every secret are erased, and your phrase does not bring them back. Its memory and files
        stay.
      </Notice>
      <TextField label="Type “wipe” to go on" value={typed} onChange={setTyped} />
    </FormDialog>
  );
}
