import { AnswerQuit } from '@wails/go/app/SetupService';
import type { setup } from '@wails/go/models';
import { useState } from 'react';
import { useAsync } from '../../../common/useAsync';
import { useEvent } from '../../../common/useEvent';
import { Button, DialogButton, FormDialog, Inline, Names, Notice, Untrusted } from '../../../components';
import { titleOf } from './kinds';
import { dropDraft, listDrafts } from './useKeptDraft';

/** Offers the drafts of editors that were taken off the screen. */
export function UnsavedNotices({ did, onEdit }: { did: string; onEdit: (file: string) => void }) {
  const { data = [], reload } = useAsync(listDrafts);
  return data
    .filter((draft) => draft.did === did)
    .map(({ path }) => (
      <Notice
        key={path}
        tone="warning"
        title={<Untrusted text={`Unsaved changes: ${titleOf(path)}`} />}
        action={
          <Inline>
            <DialogButton label="Discard…">
              {(close) => <DiscardDialog onDiscard={() => dropDraft(did, path).then(reload)} onClose={close} />}
            </DialogButton>
            <Button size="small" variant="primary" onClick={() => onEdit(path)}>
              Go on editing
            </Button>
          </Inline>
        }
      >
        They are kept until you quit Keyward.
      </Notice>
    ));
}

export function DiscardDialog({ onDiscard, ...dialog }: { cancelLabel?: string; onDiscard: () => unknown; onClose: () => void }) {
  return <FormDialog {...dialog} size="small" danger title="Discard your changes?" submitLabel="Discard" onSubmit={onDiscard} />;
}

/** Asks before the window closes over unsaved work. */
export function QuitQuestion() {
  const [drafts, setDrafts] = useState<setup.Unsaved[]>();
  useEvent('unsaved', () => void listDrafts().then((all) => (all.length > 0 ? setDrafts(all) : AnswerQuit(true))));
  if (!drafts) return null;
  function stay() {
    setDrafts(undefined);
    void AnswerQuit(false);
  }
  return (
    <FormDialog
      size="small"
      danger
      title="Quit without saving?"
      submitLabel="Discard and quit"
      onSubmit={() => AnswerQuit(true)}
      onClose={stay}
    >
      <Names names={drafts.map(({ agent, path }) => `${agent}: ${titleOf(path)}`)} />
    </FormDialog>
  );
}
