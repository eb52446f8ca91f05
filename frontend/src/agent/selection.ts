import { CloseAgent, OpenAgent, SelectAgent } from '@wails/go/app/AgentService';
import { useEffect } from 'react';

// Go runs calls side by side, so one that must not overtake another waits for it here. Neither of these two is ever slow.
let lastMove: Promise<unknown> = Promise.resolve();

function move(call: (path: string) => Promise<void>, path: string) {
  const send = () => call(path);
  lastMove = lastMove.then(send, send);
}

/** Tells Go which agent is on screen. Call it before any hook that reads the agent. */
export function useSelected(path: string) {
  useEffect(() => {
    move(SelectAgent, path);
    return () => move(CloseAgent, path);
  }, [path]);
}

export const readAgent = (path: string) => lastMove.then(() => OpenAgent(path, ''));

/** Opens the local lock of an agent that is on screen, or about to be. Go keeps its key until the screen is left. */
export function openLock(path: string, password: string) {
  move(SelectAgent, path);
  return lastMove.then(() => OpenAgent(path, password));
}
