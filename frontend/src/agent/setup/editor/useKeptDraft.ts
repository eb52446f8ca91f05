import { DropDraft, KeepDraft, ListDrafts } from '@wails/go/app/SetupService';
import type { setup } from '@wails/go/models';
import { useEffect, useRef } from 'react';
import { newQueue } from '../../../common/queue';

/** A draft must not come back after it was dropped. */
export const inOrder = newQueue();

export const listDrafts = () => inOrder(ListDrafts);
export const dropDraft = (did: string, file: string) => inOrder(() => DropDraft(did, file));

const pauseMs = 300;

/**
 * Leaves unsaved text with Go, in case a lock or a missing file takes the editor away, or the window is closed.
 * It returns what to call when the text is given up.
 */
export function useKeptDraft(did: string, draft: setup.Draft, unsaved: boolean) {
  const waiting = useRef<() => void>(undefined);
  const kept = useRef(false);
  const { path, text, version, authorize } = draft;

  useEffect(() => {
    function send() {
      waiting.current = undefined;
      kept.current = unsaved;
      void (unsaved ? inOrder(() => KeepDraft(did, { path, text, version, authorize })) : dropDraft(did, path));
    }
    waiting.current = send;
    // The first key press counts at once, since the window may be closed right after it.
    if (!unsaved || !kept.current) send();
    const timer = setTimeout(() => waiting.current?.(), pauseMs);
    return () => clearTimeout(timer);
  }, [did, path, text, version, authorize, unsaved]);

  useEffect(() => () => waiting.current?.(), []);

  return () => {
    waiting.current = undefined;
    void dropDraft(did, path);
  };
}
