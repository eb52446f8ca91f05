import { ReadDocument } from '@wails/go/app/SetupService';
import type { app, setup } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useLive } from '../../../common/useLive';

const draftOf = ({ path, text, version, authorized }: setup.Document): setup.Draft => ({ path, text, version, authorize: authorized });

/** A draft, and how it stands to what the agent holds. `starter` is the text of a file that does not exist yet. */
export function useDocument(path: string, opened: app.Editing, starter: string | undefined, saving: boolean) {
  const file = opened.document.path;
  const [base, setBase] = useState(opened.document);
  const [draft, setDraft] = useState(
    opened.draft ?? (starter && base.version === '' ? { ...draftOf(base), text: starter, authorize: true } : draftOf(base)),
  );
  // It counts the times that the editor has had to start from another text.
  const [restarts, setRestarts] = useState(0);
  const live = useLive(useCallback(() => ReadDocument(path, file), [path, file]));

  const unsaved = draft.text !== base.text || draft.authorize !== base.authorized || draft.version !== base.version;
  const [stored, setStored] = useState(base);
  // An answer from before a save would look like someone else's change.
  if (live.data && !live.loading && !saving && live.data !== stored) {
    setStored(live.data);
    if (!unsaved && live.data.version !== base.version) take(live.data);
  }

  function take(document: setup.Document) {
    setBase(document);
    setDraft(draftOf(document));
    setRestarts(restarts + 1);
  }

  function saved(written: setup.Draft, version: string) {
    const document = { ...written, version, authorized: written.authorize, unverified: false, placeholder: false };
    setBase(document);
    setStored(document);
    setDraft((typed) => ({ ...typed, version }));
    live.reload();
  }

  return {
    draft,
    unsaved,
    restarts,
    base,
    /** What the agent holds now, if that is not what the draft began from. */
    theirs: stored.version === draft.version ? undefined : stored,
    edit: (change: Partial<setup.Draft>) => setDraft((typed) => ({ ...typed, ...change })),
    take,
    saved,
    reload: live.reload,
  };
}
