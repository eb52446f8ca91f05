import { EncryptWorkspace } from '@wails/go/app/WorkspaceService';
import type { workspace } from '@wails/go/models';
import { Lock, LockOpen } from 'lucide-react';
import { useState } from 'react';
import { DialogButton, JobProgress, Row } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

function describe({ encrypted, converting }: workspace.Status): string {
  if (converting) return `Its files are not ${encrypted ? 'encrypted' : 'decrypted'} yet. The next use of the workspace finishes that.`;
  if (encrypted) return 'Its files can be read only while the agent is unlocked.';
  return 'Its files are readable on this disk. They can be encrypted if the agent is private.';
}

export function EncryptionRow({ path, status }: { path: string; status: workspace.Status }) {
  const { encrypted } = status;
  return (
    <Row icon={encrypted ? Lock : LockOpen} title={encrypted ? 'Encrypted' : 'Not encrypted'} description={describe(status)}>
      <DialogButton label={encrypted ? 'Decrypt…' : 'Encrypt…'}>
        {(close) => <EncryptionDialog path={path} wanted={!encrypted} onClose={close} />}
      </DialogButton>
    </Row>
  );
}

function EncryptionDialog({ path, wanted, onClose }: { path: string; wanted: boolean; onClose: () => void }) {
  // The status turns before the files have moved.
  const [encrypt] = useState(wanted);
  const [moving, setMoving] = useState(false);
  const verb = encrypt ? 'Encrypt' : 'Decrypt';
  const move = () => {
    setMoving(true);
    return EncryptWorkspace(path, encrypt).finally(() => setMoving(false));
  };
  return (
    <ChangeDialog
      size="small"
      title={`${verb} its workspace?`}
      description={
        encrypt
          ? 'Its files then open only with the agent’s passphrase, and are gone for good if you lose that or the agent. ' +
            'A command that is running ends.'
          : 'Anyone who gets at this computer’s disk can then read its files. A command that is running ends.'
      }
      submitLabel={verb}
      change={move}
      done={`Workspace ${verb.toLowerCase()}ed`}
      onClose={onClose}
    >
      {moving && <JobProgress job="workspace-encryption" label="Moving its files. This takes ten seconds or more" />}
    </ChangeDialog>
  );
}
