import { Allow } from '@wails/go/app/PermissionsService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { SelectField, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

interface HostDialogProps {
  path: string;
  secrets: agent.Secret[];
  origin?: string;
  onClose: () => void;
}

export function HostDialog({ path, secrets, origin = '', onClose }: HostDialogProps) {
  const [secret, setSecret] = useState('');
  const [host, setHost] = useState(origin);
  const [methods, setMethods] = useState('');
  const [prefix, setPrefix] = useState('');
  return (
    <ChangeDialog
      title="Tie a secret to a host"
      description="Keyward adds the value on the way to this host only. Neither the model nor a sandboxed program sees it."
      submitLabel="Tie"
      ready={secret !== '' && host.trim() !== ''}
      change={() => Allow(path, { kind: 'host', value: host, secret, methods, path: prefix })}
      done="Secret tied to the host"
      onClose={onClose}
    >
      <SelectField
        label="Secret"
        value={secret}
        onChange={setSecret}
        options={[['', 'Choose one'], ...secrets.map(({ name }) => [name, name] as const)]}
      />
      <TextField
        label="Host"
        value={host}
        onChange={setHost}
        placeholder="api.github.com"
        hint={/[^/:]\/[^/]/.test(host) && 'A path counts only in the field below.'}
      />
      <TextField label="Only below this path" value={prefix} onChange={setPrefix} placeholder="Any, or one such as /repos/octocat" />
      <TextField label="Only with these methods" value={methods} onChange={setMethods} placeholder="Any, or some such as GET, POST" />
    </ChangeDialog>
  );
}
