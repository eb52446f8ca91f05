import { Allow } from '@wails/go/app/PermissionsService';
import type { agent } from '@wails/go/models';
import { ChevronDown } from 'lucide-react';
import { useId, useState } from 'react';
import { escapeInvisible, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

interface HostDialogProps {
  path: string;
  secrets: agent.Secret[];
  origin?: string;
  onClose: () => void;
}

export function HostDialog({ path, secrets, origin = '', onClose }: HostDialogProps) {
  const id = useId();
  const [secret, setSecret] = useState('');
  const [host, setHost] = useState(origin);
  const [methods, setMethods] = useState('');
  const [prefix, setPrefix] = useState('');
  return (
    <ChangeDialog
      title="Tie a secret to a host"
      description="Keyward adds the value on the way to this host only. Neither the model nor a program behind the key proxy sees it."
      submitLabel="Allow"
      ready={secret !== '' && host.trim() !== ''}
      change={() => Allow(path, { kind: 'host', value: host, secret, methods, path: prefix })}
      done="Secret tied to the host"
      onClose={onClose}
    >
      <div className="field">
        <label htmlFor={id}>Secret</label>
        <div className="field-box">
          <select id={id} className="field-input" value={secret} onChange={(event) => setSecret(event.target.value)}>
            <option value="">Choose one</option>
            {secrets.map(({ name }) => (
              <option key={name} value={name}>
                {escapeInvisible(name)}
              </option>
            ))}
          </select>
          <ChevronDown size={15} className="field-chevron" />
        </div>
      </div>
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
