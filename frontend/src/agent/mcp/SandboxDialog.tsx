import { ConfineServer, ServerSandbox } from '@wails/go/app/ServersService';
import type { mcpclient, mcpsetup } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useAsync } from '../../common/useAsync';
import {
  Button,
  Checkbox,
  ErrorNotice,
  escapeInvisible,
  MessageDialog,
  Notice,
  Stack,
  TextArea,
  TextBlock,
  TextField,
  Untrusted,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { onlyWhere, SandboxChoice, useSandboxChoice } from './SandboxChoice';
import { nameOf, type ServerDialogProps } from './ServerDialogs';

export function SandboxDialog(props: ServerDialogProps) {
  const { path, server, onClose } = props;
  const { data: box, error } = useAsync(useCallback(() => ServerSandbox(path, server.name), [path, server.name]));
  if (box) return <SandboxForm {...props} box={box} />;
  return (
    error && (
      <MessageDialog title={`The sandbox of ${nameOf(server)}`} onClose={onClose}>
        <ErrorNotice error={error} />
      </MessageDialog>
    )
  );
}

const words = (typed = '') => typed.split(/[\s,]+/).filter(Boolean);
const lines = (typed: string) => typed.split('\n').filter((line) => line.trim() !== '');

function SandboxForm({ path, server, box, onClose }: ServerDialogProps & { box: mcpsetup.Sandboxed }) {
  const sandbox = useSandboxChoice(!server.approved, Boolean(server.sandbox));
  const [hosts, setHosts] = useState(box.hosts.join(' '));
  const [folders, setFolders] = useState(box.folders.join('\n'));
  const [reads, setReads] = useState(box.reads.join('\n'));
  const [exposed, setExposed] = useState(box.exposed);
  const [tied, setTied] = useState(() =>
    box.keys.map(({ name }) => box.ties.flatMap((tie) => (tie.variable === name ? [tie.host] : [])).join(' ')),
  );
  const confinement = {
    ...onlyWhere(true),
    exact: true,
    allow: { hosts: words(hosts), folders: lines(folders), reads: lines(reads), exposed },
    ties: box.keys.flatMap(({ name }, at) => words(tied[at]).map((host) => ({ variable: name, host }))),
  };
  const refused = box.refused.filter((origin) => !words([hosts, ...tied].join(' ')).includes(origin));
  const needs = box.needs.filter(
    ({ folder = '', tie, expose = '' }) => !tie && !exposed.includes(expose) && !lines(`${folders}\n${reads}`).includes(folder),
  );
  const lacksTie = (name: string, at: number) =>
    box.needs.some(({ tie }) => tie === name) && !exposed.includes(name) && words(tied[at]).length === 0;
  function waysToMeet({ folder, expose }: mcpclient.Need): Ways {
    if (expose) return { Allow: () => setExposed([...exposed, expose]) };
    if (!folder) return {};
    return {
      'Read the folder': () => setReads(`${reads}\n${folder}`.trim()),
      'Change it too': () => setFolders(`${folders}\n${folder}`.trim()),
    };
  }
  return (
    <ChangeDialog
      size="large"
      title={server.approved ? `The sandbox of ${nameOf(server)}` : `Let ${nameOf(server)} start?`}
      submitLabel={server.approved ? 'Save' : 'Approve'}
      change={() => ConfineServer(path, server.name, server.command, sandbox.on ? confinement : onlyWhere(false))}
      done={server.approved ? 'Saved' : 'Command approved'}
      onClose={onClose}
    >
      <TextBlock label="Command" text={server.command} />
      <SandboxChoice choice={sandbox} />
      {sandbox.on && (
        <>
          {refused.length + needs.length > 0 && (
            <Notice tone="warning" title="What it may lack">
              <Stack gap={1}>
                {refused.map((origin) => (
                  <Lack key={origin} text={`it was kept from ${origin}`} ways={{ Allow: () => setHosts(`${hosts} ${origin}`.trim()) }} />
                ))}
                {needs.map((need) => (
                  <Lack key={need.text} text={need.text} ways={waysToMeet(need)} />
                ))}
              </Stack>
            </Notice>
          )}
          {box.keys.map(({ name, file }, at) => (
            <Stack key={name} gap={2}>
              {!file && (
                <TextField
                  mono
                  label={`Hosts that get ${escapeInvisible(name)}`}
                  placeholder="api.example.com"
                  hint={lacksTie(name, at) && 'With no host, the key is sent nowhere. Name the service that it is for.'}
                  value={tied[at] ?? ''}
                  onChange={(typed) => setTied(tied.map((old, index) => (index === at ? typed : old)))}
                />
              )}
              <Checkbox
                label={`Let it read ${escapeInvisible(name)} itself`}
                description="It can then send the value to any host that it reaches."
                checked={exposed.includes(name)}
                onChange={(checked) => setExposed(checked ? [...exposed, name] : exposed.filter((other) => other !== name))}
              />
            </Stack>
          ))}
          <TextField mono label="Other hosts that it may reach" placeholder="None" value={hosts} onChange={setHosts} />
          <TextArea
            mono
            rows={2}
            label="Folders that it may change"
            placeholder="One a line, as ~/notes"
            value={folders}
            onChange={setFolders}
          />
          <TextArea mono rows={2} label="Files and folders that it may read" placeholder="One a line" value={reads} onChange={setReads} />
        </>
      )}
    </ChangeDialog>
  );
}

/** What each button does, by its label. */
type Ways = Record<string, () => void>;

function Lack({ text, ways }: { text: string; ways: Ways }) {
  return (
    <div className="server-allowance">
      <Untrusted text={`${text.charAt(0).toUpperCase()}${text.slice(1)}.`} />
      {Object.entries(ways).map(([label, allow]) => (
        <Button key={label} size="small" aria-label={`${label}, as ${text}`} onClick={allow}>
          {label}
        </Button>
      ))}
    </div>
  );
}
