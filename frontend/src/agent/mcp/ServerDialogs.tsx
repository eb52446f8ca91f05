import { SetSecret } from '@wails/go/app/SecretsService';
import { RemoveServer, SealServer } from '@wails/go/app/ServersService';
import type { mcpsetup } from '@wails/go/models';
import { useState } from 'react';
import { Checkbox, escapeInvisible, Names, PasswordField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

export interface ServerDialogProps {
  path: string;
  server: mcpsetup.Listed;
  onClose: () => void;
}

export const nameOf = (server: mcpsetup.Listed) => escapeInvisible(server.name.slice(0, 60));

export function MissingDialog({ path, server, onClose }: ServerDialogProps) {
  const [value, setValue] = useState('');
  const [name = ''] = server.missing;
  return (
    <ChangeDialog
      size="small"
      title={`A secret for ${nameOf(server)}`}
      description="It is sealed in the agent, and goes only to this server."
      submitLabel="Save"
      ready={value.trim() !== ''}
      change={() => SetSecret(path, name, value)}
      done="Secret saved"
      onClose={onClose}
    >
      <PasswordField label={escapeInvisible(name)} value={value} onChange={setValue} />
    </ChangeDialog>
  );
}

export function SealDialog({ path, server, onClose }: ServerDialogProps) {
  return (
    <ChangeDialog
      size="small"
      title={`Seal the keys of ${nameOf(server)}?`}
      description="Anyone with the file can read them now. Once they are sealed, ADF Studio can no longer use this server."
      submitLabel="Seal"
      change={() => SealServer(path, server.name)}
      done="Keys sealed"
      onClose={onClose}
    />
  );
}

export function RemoveDialog({ path, server, onClose }: ServerDialogProps) {
  const [withSecrets, setWithSecrets] = useState(false);
  return (
    <ChangeDialog
      danger
      size="small"
      title={`Remove ${nameOf(server)}?`}
      description={server.url === '' ? 'Its program is ended, and its command is no longer approved.' : 'Any sign-in goes with it.'}
      submitLabel="Remove"
      change={() => RemoveServer(path, server.name, withSecrets)}
      done="Server removed"
      onClose={onClose}
    >
      {server.secrets.length + server.plain_keys > 0 && (
        <>
          <Checkbox
            label="Delete its keys too"
            description="Otherwise they stay in the Secrets tab. A secret that you lent it stays either way."
            checked={withSecrets}
            onChange={setWithSecrets}
          />
          <Names names={server.secrets} />
        </>
      )}
    </ChangeDialog>
  );
}
