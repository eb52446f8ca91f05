import { Allow } from '@wails/go/app/PermissionsService';
import { ReadWorkspace, RemoveWorkspace } from '@wails/go/app/WorkspaceService';
import type { workspace } from '@wails/go/models';
import { FolderOpen, Globe } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useLive } from '../../common/useLive';
import { Card, DialogButton, Path, Row, TextField, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { LoadingSection, SetupSection } from '../setup/SetupSection';
import { EncryptionRow } from './EncryptionRow';
import { isConfined, kinds } from './kinds';
import './Workspace.css';
import { ShellWarning, WorkspaceDialog } from './WorkspaceDialog';

function traits({ kind, read_only, shell }: workspace.Status): string {
  const name = kind === 'native' ? 'Native, with no sandbox' : (kinds.find(({ value }) => value === kind)?.label ?? 'Of an unknown kind');
  return [name, read_only ? 'read-only' : 'can change files', shell ? 'has a shell' : 'no shell'].join(' · ');
}

export function WorkspaceSection({ path }: { path: string }) {
  const { data: status, error } = useLive(useCallback(() => ReadWorkspace(path), [path]));
  if (!status) return <LoadingSection title="Workspace" error={error} />;
  const unused = !status.kind;
  const edit = (
    <DialogButton label={unused ? 'Give it a folder…' : 'Change workspace…'}>
      {(close) => <WorkspaceDialog path={path} status={status} onClose={close} />}
    </DialogButton>
  );
  return (
    <SetupSection
      title="Workspace"
      description={unused ? 'None. It is a real folder for the agent to work in.' : 'The real folder that it works in.'}
      unused={unused}
      action={edit}
    >
      {!unused && (
        <>
          <Card>
            <Row
              icon={FolderOpen}
              title={status.folder ? <Path path={status.folder} /> : 'The folder that your relay offers'}
              description={traits(status)}
            >
              <DialogButton label="Take away…">{(close) => <RemoveDialog path={path} onClose={close} />}</DialogButton>
            </Row>
            {status.kind === 'managed' && <EncryptionRow path={path} status={status} />}
            {status.shell && isConfined(status.kind) && (
              <Row icon={Globe} title="What its shell can reach" description={<Untrusted text={reach(status)} />}>
                <DialogButton label="Allow a host…">{(close) => <AllowDialog path={path} onClose={close} />}</DialogButton>
              </Row>
            )}
          </Card>
          <ShellWarning kind={status.kind} shell={status.shell} />
        </>
      )}
    </SetupSection>
  );
}

function reach({ allowed, secrets }: workspace.Status): string {
  const tied = secrets.length > 0 ? [`The hosts tied to ${secrets.join(', ')}`] : [];
  return [...tied, ...allowed].join(' · ') || 'No host. It has no network until you allow one.';
}

function RemoveDialog({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <ChangeDialog
      size="small"
      danger
      title="Take its workspace away?"
      description="The folder stays as it is. A command that is running ends, and the last changes can no longer be undone."
      submitLabel="Take it away"
      change={() => RemoveWorkspace(path)}
      done="Workspace taken away"
      onClose={onClose}
    />
  );
}

function AllowDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [host, setHost] = useState('');
  return (
    <ChangeDialog
      title="Allow a host"
      description="Its commands can then reach this host. They send it no secret, but can send it what is in the folder."
      submitLabel="Allow"
      ready={host.trim() !== ''}
      change={() => Allow(path, { kind: 'connection', value: host, secret: '' })}
      done="Host allowed"
      onClose={onClose}
    >
      <TextField label="Host" value={host} onChange={setHost} placeholder="registry.npmjs.org" />
    </ChangeDialog>
  );
}
