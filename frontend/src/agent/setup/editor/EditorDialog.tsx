import { SaveDraft } from '@wails/go/app/SetupService';
import type { app, setup } from '@wails/go/models';
import { Search } from 'lucide-react';
import { useRef, useState, type KeyboardEvent } from 'react';
import { useAction } from '../../../common/useAction';
import { Button, Checkbox, Dialog, ErrorNotice, Notice, TextBlock, Untrusted } from '../../../components';
import { saysSomething, useReport } from '../../../reports/Reports';
import { useAgreement } from '../useAgreement';
import { CodeEditor, type EditorHandle } from './CodeEditor';
import { instructions, isCode, titleOf } from './kinds';
import { DiscardDialog } from './Unsaved';
import { useDocument } from './useDocument';
import { useKeptDraft } from './useKeptDraft';

export interface EditorRequest {
  opened: app.Editing;
  /** Code to begin a new file with. */
  starter?: string;
  /** Runs when a new file has been saved. */
  onSaved?: () => void;
}

export type Edit = (file: string, request?: Omit<EditorRequest, 'opened'>) => void;

export function EditorDialog({ view, opened, starter, onSaved, onClose }: EditorRequest & { view: app.AgentView; onClose: () => void }) {
  const { path, did, read_only } = view.details;
  const tell = useReport();
  const editor = useRef<EditorHandle>(null);
  const [saving, setSaving] = useState(false);
  const [asking, setAsking] = useState<'discard' | 'compare'>();
  const { agree, question } = useAgreement('Save anyway');
  const { draft, base, unsaved, restarts, theirs, edit, take, saved, reload } = useDocument(path, opened, starter, saving);
  const giveUp = useKeptDraft(did, draft, unsaved);
  const title = titleOf(draft.path);

  function close() {
    giveUp();
    onClose();
  }

  const save = useAction(async (andClose: boolean, version: string = draft.version) => {
    if (!unsaved && version === base.version && version !== '') {
      if (andClose) close();
      return;
    }
    setSaving(true);
    try {
      const outcome = await agree((agreed) => SaveDraft(path, { ...draft, version }, agreed));
      if (!outcome) return;
      saved(draft, outcome.version);
      if (base.version === '') onSaved?.();
      if (andClose) close();
      if (andClose || saysSomething(outcome.report)) tell('Saved', outcome.report);
    } finally {
      reload();
      setSaving(false);
    }
  });
  const submit = (andClose: boolean) => (theirs ? setAsking('compare') : save.run(andClose));
  const goOn = () => setAsking(undefined);
  const leave = () => (unsaved ? setAsking('discard') : close());

  function saveByKey(event: KeyboardEvent) {
    if (event.key.toLowerCase() !== 's' || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    if (!read_only) submit(false);
  }

  const compare = (
    <Button size="small" onClick={() => setAsking('compare')}>
      Compare…
    </Button>
  );
  const footer = (
    <>
      <span className="footer-start muted small" role="status">
        {unsaved ? 'Unsaved changes' : base.version !== '' && 'No unsaved changes'}
      </span>
      <Button disabled={save.busy} onClick={leave}>
        {unsaved ? 'Cancel' : 'Close'}
      </Button>
      <Button variant="primary" busy={save.busy} disabled={read_only} onClick={() => submit(true)}>
        Save
      </Button>
    </>
  );
  return (
    <>
      <Dialog size="large" title={<Untrusted text={title} />} busy={save.busy} footer={footer} onClose={leave}>
        <div className="editor" onKeyDown={saveByKey}>
          <div className="editor-bar">
            <span className="muted small">{aboutOf(draft.path, view)}</span>
            <Button variant="ghost" size="small" icon={Search} onClick={() => editor.current?.find()}>
              Find
            </Button>
          </div>
          {theirs && (
            <Notice tone="warning" title="It has changed since you began" action={compare}>
              The agent or another program {theirs.version === '' ? 'removed' : 'wrote to'} it. Nothing is overwritten until you choose.
            </Notice>
          )}
          {base.unverified && (
            <Notice tone="warning" title="Another program wrote some of this">
              It came as plain text, so anyone with the file could have. Read it before you save.
            </Notice>
          )}
          <CodeEditor
            key={restarts}
            ref={editor}
            label={title}
            fileName={draft.path || 'instructions.md'}
            initial={draft.text}
            selected={base.placeholder && !unsaved}
            onChange={(text) => edit({ text })}
          />
          {(isCode(draft.path) || opened.document.authorized) && (
            <Checkbox
              label="Authorized"
              description="The code, as you save it, may use restricted tools without asking, and may be a filter."
              checked={draft.authorize}
              onChange={(authorize) => edit({ authorize })}
            />
          )}
          {!(theirs && save.error?.code === 'changed') && <ErrorNotice error={save.error} />}
        </div>
      </Dialog>
      {asking === 'discard' && <DiscardDialog cancelLabel="Keep editing" onDiscard={close} onClose={goOn} />}
      {asking === 'compare' && theirs && (
        <CompareDialog theirs={theirs} onTake={take} onOverwrite={(version) => save.run(false, version)} onClose={goOn} />
      )}
      {question}
    </>
  );
}

const roles = new Map([
  [instructions, 'The model reads these before every answer.'],
  ['mind.md', 'The agent’s memory. The model reads it, and keeps it up to date.'],
  ['soul.md', 'The agent’s character. The model reads it with the instructions.'],
]);

function aboutOf(file: string, { privacy }: app.AgentView): string {
  const unsealed = privacy.state !== 'off' && (file === instructions || !privacy.workspace);
  return [roles.get(file), unsealed && 'This text is not encrypted, though the agent is private.'].filter(Boolean).join(' ');
}

interface CompareProps {
  theirs: setup.Document;
  onTake: (theirs: setup.Document) => void;
  onOverwrite: (version: string) => void;
  onClose: () => void;
}

function CompareDialog({ theirs, onTake, onOverwrite, onClose }: CompareProps) {
  // What is overwritten is what was shown, whatever arrives while this is open.
  const [shown] = useState(theirs);
  const then = (choice: () => void) => () => {
    onClose();
    choice();
  };
  const footer = (
    <>
      <Button className="footer-start" autoFocus onClick={onClose}>
        Keep editing
      </Button>
      <Button onClick={then(() => onTake(theirs))}>Discard mine</Button>
      <Button variant="danger" onClick={then(() => onOverwrite(shown.version))}>
        Save mine instead
      </Button>
    </>
  );
  const description = shown.version === '' ? 'The file has been removed.' : 'To keep some of it, copy that into your own text first.';
  return (
    <Dialog size="large" title="What the agent holds now" description={description} footer={footer} onClose={onClose}>
      {shown.version !== '' && <TextBlock label="The stored text" text={shown.text} />}
    </Dialog>
  );
}
