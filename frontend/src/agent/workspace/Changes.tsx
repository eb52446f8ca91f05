import { ChangeDiff, UndoChanges } from '@wails/go/app/WorkspaceService';
import type { workspace } from '@wails/go/models';
import { Undo2 } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import {
  Badge,
  Button,
  DialogButton,
  ErrorNotice,
  FormDialog,
  Heading,
  LongList,
  MessageDialog,
  Row,
  Spinner,
  Untrusted,
  useToast,
} from '../../components';
import { Step } from '../chat/Step';
import { Diff } from './Diff';

const firstShown = 8;

interface ChangesProps {
  path: string;
  changes: workspace.Changes;
}

/** What a turn changed in the agent's folder. */
export function Changes({ path, changes, running }: ChangesProps & { running: boolean }) {
  const [all, setAll] = useState(false);
  const { files, more, undone } = changes;
  return (
    <section className="changes" aria-label="Changes in its folder">
      <header>
        <Heading>
          {files.length > 0 ? `${count(files.length + more, 'file')} changed in its folder` : 'Its checkout changed'}{' '}
          {undone && <Badge>Undone</Badge>}
        </Heading>
        {files.length > 0 && (
          <DialogButton label={undone ? 'Undo again…' : 'Undo…'} icon={Undo2} variant={undone ? 'ghost' : undefined} disabled={running}>
            {(close) => <UndoDialog path={path} changes={changes} onClose={close} />}
          </DialogButton>
        )}
      </header>
      {(all ? files : files.slice(0, firstShown)).map((file) => (
        <Step key={file.path} summary={<FileSummary file={file} />}>
          {file.stays && <p className="muted small">An undo leaves it: {file.stays}.</p>}
          {!file.path.endsWith('/') && <FileDiff path={path} id={changes.id} file={file.path} />}
        </Step>
      ))}
      {!all && files.length > firstShown && (
        <Button variant="ghost" size="small" onClick={() => setAll(true)}>
          Show {files.length - firstShown} more
        </Button>
      )}
      {all && more > 0 && <Remark text={`And ${count(more, 'other')}.`} />}
      <Remark text={changes.git} />
      <Remark text={changes.unwatched} />
    </section>
  );
}

function Remark({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p className="muted small">
      <Untrusted text={text} />
    </p>
  );
}

function FileSummary({ file }: { file: workspace.FileChange }) {
  return (
    <>
      <strong className="mono truncate">
        <Untrusted text={file.path} />
      </strong>
      <span>{file.change}</span>
      {file.stays && <Badge tone="warning">No undo</Badge>}
    </>
  );
}

function FileDiff({ path, id, file }: { path: string; id: string; file: string }) {
  const { data: diff, error } = useAsync(useCallback(() => ChangeDiff(path, id, file), [path, id, file]));
  if (error) return <ErrorNotice error={error} />;
  if (diff === undefined) return <Spinner label="Comparing" />;
  return diff ? <Diff diff={diff} /> : <Remark text="It is empty." />;
}

function Staying({ files }: { files: workspace.FileChange[] }) {
  return (
    <LongList items={files}>
      {(file) => <Row title={<Untrusted text={file.path} />} description={<Untrusted text={`Stays as it is: ${file.stays ?? ''}.`} />} />}
    </LongList>
  );
}

function UndoDialog({ path, changes, onClose }: ChangesProps & { onClose: () => void }) {
  const toast = useToast();
  const [partly, setPartly] = useState<workspace.Undone>();
  async function undo() {
    const undone = await UndoChanges(path, changes.id);
    if (undone.left.length > 0) {
      setPartly(undone);
      return;
    }
    onClose();
    toast.success(`${count(undone.restored, 'file')} put back`);
  }
  if (partly) {
    const left = count(partly.left.length + partly.more, 'file');
    return (
      <MessageDialog title={`${count(partly.restored, 'file')} put back, and ${left} left`} onClose={onClose}>
        <Staying files={partly.left} />
      </MessageDialog>
    );
  }
  return (
    <FormDialog
      danger
      title="Undo these changes?"
      description="Its files go back to how they were before this answer, and new ones are deleted. What you changed since stays."
      submitLabel="Undo the changes"
      onSubmit={undo}
      onClose={onClose}
    >
      <Staying files={changes.files.filter((file) => file.stays)} />
      <Remark text={changes.git} />
    </FormDialog>
  );
}
