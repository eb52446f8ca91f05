import { ChooseConfig, FindConfigs, ImportServers, PreviewImport } from '@wails/go/app/ServersService';
import type { mcpsetup } from '@wails/go/models';
import { FileCog, FolderOpen } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import {
  Button,
  Card,
  Checkbox,
  ErrorNotice,
  escapeInvisible,
  MessageDialog,
  PasswordField,
  Path,
  Row,
  Spinner,
  Stack,
  Untrusted,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { SandboxChoice, useSandboxChoice } from './SandboxChoice';

const title = 'Import MCP servers';

export function ImportDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [file, setFile] = useState('');
  const { data: found = [] } = useAsync(FindConfigs);
  const choose = useAction(async () => setFile(await ChooseConfig()));
  if (file !== '') return <Preview {...{ path, file, onClose }} onBack={() => setFile('')} />;
  return (
    <MessageDialog
      title={title}
      description="From Claude Desktop, Cursor or VS Code. You see them first."
      closeLabel="Cancel"
      onClose={onClose}
    >
      <Card>
        {found.map((config) => (
          <Row
            key={config.path}
            icon={FileCog}
            title={`${config.client}: ${count(config.servers, 'server')}`}
            description={<Path path={config.path} />}
          >
            <Button size="small" aria-label={`Show the servers of ${config.client}`} onClick={() => setFile(config.path)}>
              Show…
            </Button>
          </Row>
        ))}
        <Row icon={FolderOpen} title={found.length > 0 ? 'Another file' : 'A config file'} description="Such as .vscode/mcp.json">
          <Button size="small" onClick={() => choose.run()}>
            Choose a file…
          </Button>
        </Row>
      </Card>
      <ErrorNotice error={choose.error} />
    </MessageDialog>
  );
}

function Preview({ path, file, ...dialog }: { path: string; file: string; onBack: () => void; onClose: () => void }) {
  const { data: preview, error, loading } = useAsync(useCallback(() => PreviewImport(path, file), [path, file]));
  const [leftOut, setLeftOut] = useState<Record<string, boolean>>({});
  const [values, setValues] = useState<Record<string, string>>({});
  const servers = preview?.servers ?? [];
  const chosen = servers.filter((server) => server.outcome === 'added' && !leftOut[server.name]);
  const sandbox = useSandboxChoice(true);
  const only = chosen.map((server) => server.name);
  const choices = { only, replace: false, values, sandbox: sandbox.on ? 'on' : 'off', token: preview?.token ?? '' };
  return (
    <ChangeDialog
      {...dialog}
      size="large"
      title={title}
      description="Their commands are approved, and their keys sealed. The other app’s file stays as it is, keys included."
      submitLabel={chosen.length === 0 ? 'Import' : `Import ${count(chosen.length, 'server')}`}
      ready={chosen.length > 0}
      change={() => ImportServers(path, file, choices)}
      done="Servers imported"
    >
      {loading && <Spinner />}
      <ErrorNotice error={error} />
      {chosen.some((server) => server.command !== '') && <SandboxChoice choice={sandbox} label="Run their programs in the sandbox" />}
      {servers.map((server, index) => (
        <Stack key={index} gap={2}>
          <Checkbox
            label={<Untrusted text={server.name} />}
            description={<About server={server} />}
            disabled={server.outcome !== 'added'}
            checked={chosen.includes(server)}
            onChange={(checked) => setLeftOut({ ...leftOut, [server.name]: !checked })}
          />
          {chosen.includes(server) &&
            server.missing.map((name) => (
              <div key={name} className="server-preview-more">
                <PasswordField
                  label={escapeInvisible(variableOf(name))}
                  placeholder="Not in the file. Enter it now, or later."
                  value={values[name] ?? ''}
                  onChange={(value) => setValues({ ...values, [name]: value })}
                />
              </div>
            ))}
        </Stack>
      ))}
    </ChangeDialog>
  );
}

const variableOf = (secret: string) => secret.slice(secret.lastIndexOf(':') + 1);

function About({ server }: { server: mcpsetup.Imported }) {
  if (server.outcome === 'present') return 'The agent has it already.';
  if (server.outcome === 'skipped') return <Untrusted text={`Left out, because ${server.problem}.`} />;
  const sealed = server.secrets.length > 0 ? [`Sealed: ${server.secrets.map(variableOf).join(', ')}.`] : [];
  return (
    <>
      <div className="server-command">
        <Untrusted text={server.url || server.command} />
      </div>
      <Untrusted text={[...sealed, ...server.notes].join(' ')} />
    </>
  );
}
