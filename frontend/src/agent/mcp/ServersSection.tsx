import { ListServers } from '@wails/go/app/ServersService';
import type { app, mcpsetup } from '@wails/go/models';
import { Box, Globe, KeyRound, LogIn, Play, Plus, SquareTerminal, Trash2 } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Badge, Button, DialogButton, ErrorNotice, LongList, Menu, Row, Untrusted, type MenuItem } from '../../components';
import { SetupSection } from '../setup/SetupSection';
import { AddServerDialog } from './AddServerDialog';
import { ImportDialog } from './ImportDialog';
import { SignInDialog, TestDialog } from './ReachDialogs';
import { SandboxDialog } from './SandboxDialog';
import { MissingDialog, RemoveDialog, SealDialog, type ServerDialogProps } from './ServerDialogs';
import './Servers.css';

type Task = 'test' | 'signIn' | 'sandbox' | 'missing' | 'seal' | 'remove';

export function ServersSection({ view: { details, secrets } }: { view: app.AgentView }) {
  const { path, read_only } = details;
  const { data: servers, error } = useLive(useCallback(() => ListServers(path), [path]));
  const [open, setOpen] = useState<{ task: Task; server: mcpsetup.Listed }>();
  const unused = !servers?.length;
  const actions = (
    <>
      <DialogButton label="Import…" aria-label="Import servers" disabled={read_only}>
        {(close) => <ImportDialog path={path} onClose={close} />}
      </DialogButton>
      <DialogButton label="Add a server…" icon={Plus} disabled={read_only}>
        {(close) => <AddServerDialog path={path} secrets={secrets} onClose={close} />}
      </DialogButton>
    </>
  );
  const description = unused ? 'None. A server gives it more tools.' : 'Programs and services that give it more tools.';
  return (
    <SetupSection title="MCP servers" description={description} unused={unused} action={actions}>
      <ErrorNotice error={error} />
      <LongList items={servers ?? []} first={20}>
        {(server) => <ServerRow server={server} readOnly={read_only} begin={(task) => setOpen({ task, server })} />}
      </LongList>
      {open && (
        <TaskDialog {...open} path={path} begin={(task) => setOpen({ ...open, task })} onClose={() => setOpen(undefined)} />
      )}
    </SetupSection>
  );
}

function TaskDialog({ task, begin, ...props }: ServerDialogProps & { task: Task; begin: (task: Task) => void }) {
  if (task === 'test') return <TestDialog {...props} onSignIn={() => begin('signIn')} onSandbox={() => begin('sandbox')} />;
  const Shown = { signIn: SignInDialog, sandbox: SandboxDialog, missing: MissingDialog, seal: SealDialog, remove: RemoveDialog }[task];
  return <Shown {...props} />;
}

function ServerRow({ server, readOnly, begin }: { server: mcpsetup.Listed; readOnly: boolean; begin: (task: Task) => void }) {
  const item = (task: Task, label: string, icon: MenuItem['icon']): MenuItem => ({
    label,
    icon,
    disabled: readOnly,
    danger: task === 'remove',
    onSelect: () => begin(task),
  });
  const items = [
    server.url === '' ? item('sandbox', 'Sandbox…', Box) : item('signIn', server.signed_in ? 'Sign in again…' : 'Sign in…', LogIn),
    ...(server.plain_keys === 0 ? [] : [item('seal', 'Seal its keys…', KeyRound)]),
    ...(nextStep(server)[1] === 'Allow…' ? [item('test', 'Test', Play)] : []),
    item('remove', 'Remove…', Trash2),
  ];
  const [task, label] = nextStep(server);
  return (
    <Row
      icon={server.url === '' ? SquareTerminal : Globe}
      title={<Untrusted text={server.name.slice(0, 100)} />}
      description={
        <span className="server-line">
          <Untrusted text={server.problem || (server.url || server.command.replace(/ # secrets:.*/, '')).slice(0, 300)} />
        </span>
      }
    >
      {server.approved && server.url === '' && (
        <Badge icon={server.sandbox ? Box : undefined}>{server.sandbox ? 'Sandboxed' : 'No sandbox'}</Badge>
      )}
      <StateBadge server={server} />
      {server.problem === '' && (
        <Button size="small" aria-label={`${label.replace('…', '')} ${server.name}`} onClick={() => begin(task)}>
          {label}
        </Button>
      )}
      <Menu label={`More for ${server.name}`} items={items} />
    </Row>
  );
}

function nextStep({ approved, missing, sandbox }: mcpsetup.Listed): [Task, string] {
  if (!approved) return ['sandbox', 'Approve…'];
  if (missing.length === 0 && sandbox?.needs.length) return ['sandbox', 'Allow…'];
  return missing.length > 0 ? ['missing', 'Enter a secret…'] : ['test', 'Test'];
}

function StateBadge({ server }: { server: mcpsetup.Listed }) {
  if (server.plain_keys > 0) return <Badge tone="danger">{count(server.plain_keys, 'key')} in clear</Badge>;
  if (server.problem !== '') return <Badge>Not run</Badge>;
  if (!server.approved) return <Badge tone="warning">Not approved</Badge>;
  if (server.missing.length > 0) return <Badge tone="warning">Needs {count(server.missing.length, 'secret')}</Badge>;
  if (server.sandbox?.needs.length) return <Badge tone="warning">May lack access</Badge>;
  if (server.signed_in) return <Badge tone="success">Signed in</Badge>;
  return server.secrets.length > 0 && <Badge icon={KeyRound}>{count(server.secrets.length, 'secret')}</Badge>;
}
