import type { app } from '@wails/go/models';
import { EventsOn } from '@wails/runtime/runtime';
import { useEffect, useEffectEvent } from 'react';

/** The events that Go sends, and what each carries. */
export interface Events {
  menu: 'new-agent' | 'open' | 'settings';
  'open-files': undefined;
  changed: undefined;
  unsaved: undefined;
  progress: { job: string; done: number; total: number };
  turn: app.Turn;
  'mcp-sign-in': string;
  clipboard: 'cleared' | 'replaced' | 'unconfirmed';
}

export function useEvent<Name extends keyof Events>(name: Name, handle: (payload: Events[Name]) => void) {
  const onEvent = useEffectEvent(handle);
  useEffect(() => EventsOn(name, (payload: Events[Name]) => onEvent(payload)), [name]);
}
