import { SetSecret } from '@wails/go/app/SecretsService';
import { useState } from 'react';
import { TextField, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ValueField } from './ValueField';

interface SecretDialogProps {
  path: string;
  /** The secret to replace. Without one, a secret is added. */
  replacing?: string;
  /** The names that adding must not overwrite. */
  taken?: string[];
  onClose: () => void;
}

export function SecretDialog({ path, replacing, taken = [], onClose }: SecretDialogProps) {
  const [name, setName] = useState('');
  const [value, setValue] = useState('');
  const exists = taken.includes(name) || taken.includes(name.trim().normalize());
  return (
    <ChangeDialog
      title={replacing ? <Untrusted text={`Replace ${replacing}`} /> : 'Add a secret'}
      description={
        replacing ? 'The old value is erased from the file.' : 'The agent’s code cannot read it unless you allow that.'
      }
      submitLabel="Save"
      ready={value !== '' && (replacing !== undefined || (name.trim() !== '' && !exists))}
      change={() => SetSecret(path, replacing ?? name, value)}
      done="Secret saved"
      onClose={onClose}
    >
      {!replacing && (
        <TextField
          label="Name"
          value={name}
          onChange={setName}
          hint="A model provider’s key is named like provider:anthropic:apiKey."
          error={exists && 'This agent has a secret of that name. To change it, choose Replace in its menu.'}
        />
      )}
      <ValueField
        secretName={replacing ?? name}
        label={replacing ? 'New value' : 'Value'}
        value={value}
        onChange={setValue}
      />
    </ChangeDialog>
  );
}
