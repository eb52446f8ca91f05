import { CloseAgent, OpenAgent, SelectAgent } from '@wails/go/app/AgentService';
import { useEffect } from 'react';
import { newQueue } from '../common/queue';

// Only selecting and closing stand in it, so that an agent that is slow to read holds up no other.
const inOrder = newQueue();
const select = (path: string) => inOrder(() => SelectAgent(path));

/** Tells Go which agent is on screen. Call it before any hook that reads the agent. */
export function useSelected(path: string) {
  useEffect(() => {
    void select(path);
    return () => void inOrder(() => CloseAgent(path));
  }, [path]);
}

export const readAgent = (path: string) => inOrder(() => undefined).then(() => OpenAgent(path, ''));

/** Opens the local lock of an agent that is on screen, or about to be. Go keeps its key until the screen is left. */
export const openLock = (path: string, password: string) => select(path).then(() => OpenAgent(path, password));
