import { AddServer } from '@wails/go/app/ServersService';
import type { agent, mcpsetup } from '@wails/go/models';
import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import { Button, IconButton, SelectField, Stack, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { onlyWhere, SandboxChoice, useSandboxChoice } from './SandboxChoice';

export function AddServerDialog({ path, secrets, onClose }: { path: string; secrets: agent.Secret[]; onClose: () => void }) {
  const [name, setName] = useState('');
  const [target, setTarget] = useState('');
  const [variables, setVariables] = useState<mcpsetup.Variable[]>([]);
  const sandbox = useSandboxChoice(true);
  const remote = /^\s*https?:\/\//i.test(target);
  const given = variables.filter((variable) => variable.name + variable.value + variable.secret !== '');
  const blank = { name: remote && variables.length === 0 ? 'Authorization' : '', secret: '', value: '', sealed: true };
  const typed = { name, words: [], url: remote ? target : '', variables: given, replace: false, confinement: onlyWhere(sandbox.on) };
  return (
    <ChangeDialog
      title="Add an MCP server"
      description="Its README gives the command that starts it, or its address."
      submitLabel={remote ? 'Add' : 'Add and approve'}
      ready={name.trim() !== '' && target.trim() !== ''}
      change={() => AddServer(path, remote ? '' : target, typed)}
      done="Server added"
      onClose={onClose}
    >
      <TextField label="Name" value={name} onChange={setName} placeholder="memory" />
      <TextField
        mono
        label="Command or address"
        value={target}
        onChange={setTarget}
        placeholder="npx -y @modelcontextprotocol/server-memory"
        hint={remote ? 'If it has a sign-in, add it without a key, and then sign in.' : 'An address begins with https://.'}
      />
      <Stack gap={2}>
        {variables.map((variable, at) => (
          <VariableRow
            key={at}
            {...{ variable, secrets }}
            noun={`${remote ? 'header' : 'variable'} ${at + 1}`}
            onChange={(changed) => setVariables(variables.map((old, index) => (index === at ? changed : old)))}
            onRemove={() => setVariables(variables.filter((_, index) => index !== at))}
          />
        ))}
        <div>
          <Button size="small" icon={Plus} onClick={() => setVariables([...variables, blank])}>
            {remote ? 'Add a key or header' : 'Add a key or variable'}
          </Button>
        </div>
      </Stack>
      {!remote && target.trim() !== '' && <SandboxChoice choice={sandbox} />}
    </ChangeDialog>
  );
}

interface VariableRowProps {
  noun: string;
  variable: mcpsetup.Variable;
  secrets: agent.Secret[];
  onChange: (variable: mcpsetup.Variable) => void;
  onRemove: () => void;
}

function VariableRow({ noun, variable, secrets, onChange, onRemove }: VariableRowProps) {
  const usable = secrets.filter((secret) => !secret.never_for_code);
  const typedKind = variable.sealed ? 'key' : 'text';
  const kind = variable.secret === '' ? typedKind : 'secret';
  const chooseKind = (chosen: string) =>
    onChange({ ...variable, sealed: chosen !== 'text', secret: chosen === 'secret' ? (usable[0]?.name ?? '') : '' });
  const kinds = Object.entries({ key: 'Sealed key', text: 'Plain text', ...(usable.length > 0 && { secret: 'Its secret' }) });
  return (
    <div className="server-variable">
      <TextField
        hideLabel
        mono
        label={`Name of ${noun}`}
        placeholder="API_KEY"
        value={variable.name}
        onChange={(name) => onChange({ ...variable, name })}
      />
      <SelectField hideLabel label={`Kind of ${noun}`} value={kind} options={kinds} onChange={chooseKind} />
      {kind === 'secret' ? (
        <SelectField
          hideLabel
          label={`Secret for ${noun}`}
          value={variable.secret}
          options={usable.map(({ name }) => [name, name])}
          onChange={(secret) => onChange({ ...variable, secret })}
        />
      ) : (
        <TextField
          hideLabel
          label={`Value of ${noun}`}
          placeholder="Value"
          type={variable.sealed ? 'password' : 'text'}
          value={variable.value}
          onChange={(value) => onChange({ ...variable, value })}
        />
      )}
      <IconButton size="small" icon={X} label={`Remove ${noun}`} onClick={onRemove} />
    </div>
  );
}
