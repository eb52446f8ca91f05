import { ReadChat } from '@wails/go/app/ChatService';
import type { app } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useEvent } from '../../common/useEvent';
import { useLive } from '../../common/useLive';

/** The chat as last read, with its turn replaced by any newer one that has been streamed. */
export function useChat(path: string) {
  const { data, error } = useLive(useCallback(() => ReadChat(path), [path]));
  const [streamed, setStreamed] = useState<app.Turn>();
  useEvent('turn', (turn) => {
    if (turn.path === path) setStreamed((old) => (old && old.version > turn.version ? old : turn));
  });
  const chat = data && streamed && streamed.version > data.turn.version ? { ...data, turn: streamed } : data;
  return { chat, error };
}
