import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { GrantWorkspace, TrySandbox } from '@wails/go/app/WorkspaceService';
import type { workspace } from '@wails/go/models';
import { useState } from 'react';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { Advice, Button, Checkbox, Notice, RadioCards, TextField, Untrusted, useToast } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { isConfined, isOwnFolder, kinds } from './kinds';

export function WorkspaceDialog({ path, status, onClose }: { path: string; status: workspace.Status; onClose: () => void }) {
  const [kind, setKind] = useState(status.kind || 'sandboxed');
  const [folder, setFolder] = useState(isOwnFolder(status.kind) ? status.folder : '');
  const [readOnly, setReadOnly] = useState(status.read_only);
  const [wantsShell, setWantsShell] = useState(status.shell || !status.kind);
  const choose = useAction(async () => setFolder((await ChooseFolder()) || folder), useToast().error);
  // Only the sandbox can keep a shell from writing.
  const mayHaveShell = kind !== 'native' || !readOnly;
  const shell = wantsShell && mayHaveShell;

  function chooseKind(next: string) {
    setKind(next);
    setWantsShell(next !== 'native' && !readOnly);
  }
  const browse = (
    <Button size="small" variant="ghost" busy={choose.busy} onClick={() => choose.run()}>
      Choose…
    </Button>
  );
  return (
    <ChangeDialog
      size="large"
      title={status.kind ? 'Change its workspace' : 'Give it a workspace'}
      description={
        kind === 'client'
          ? 'This holds wherever the agent is served, and gives only what your relay offers.'
          : 'This holds on this computer only. A copy of the agent does not get it.'
      }
      submitLabel="Save"
      ready={!isOwnFolder(kind) || folder.trim() !== ''}
      change={() => GrantWorkspace(path, { kind, folder: isOwnFolder(kind) ? folder : '', read_only: readOnly, shell })}
      done="Workspace saved"
      onClose={onClose}
    >
      <RadioCards paired label="Kind" options={kinds} value={kind} onChange={chooseKind} />
      {isOwnFolder(kind) && (
        <TextField label="Folder" value={folder} onChange={setFolder} placeholder="~/code/shop" trailing={browse} autoFocus />
      )}
      <div className="workspace-limits">
        <Checkbox label="Read-only" description="It can change nothing there." checked={readOnly} onChange={setReadOnly} />
        <Checkbox
          label="Shell"
          description={mayHaveShell ? 'It can run commands.' : 'With no sandbox, a shell could write.'}
          checked={shell}
          disabled={!mayHaveShell}
          onChange={setWantsShell}
        />
      </div>
      <ShellWarning kind={kind} shell={shell} />
    </ChangeDialog>
  );
}

export function ShellWarning({ kind, shell }: { kind: string; shell: boolean }) {
  if (!shell) return null;
  if (kind !== 'native') return isConfined(kind) && <SandboxProblem title="Its shell will not work yet" />;
  return (
    <Notice tone="warning" title="Its shell has no sandbox">
      A command can do all that you can, in any folder, and so can read your keys.
    </Notice>
  );
}

export function SandboxProblem({ title }: { title: string }) {
  const { error } = useAsync(TrySandbox);
  if (!error) return null;
  return (
    <Notice tone="warning" title={title}>
      <p>
        <Untrusted text={error.message} />
      </p>
      <Advice on={error} />
    </Notice>
  );
}
