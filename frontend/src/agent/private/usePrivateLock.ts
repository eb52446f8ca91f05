import { useEffect, useMemo, useState } from 'react';
import { forgetDraft } from '../chat/Composer';

/** Follows the lock of the agent on screen. Key by `lockings` whatever must not outlast one. */
export function usePrivateLock(path: string, locked: boolean) {
  const [asking, setAsking] = useState(false);
  const [seen, setSeen] = useState({ locked, lockings: 0 });
  if (seen.locked !== locked) setSeen({ locked, lockings: seen.lockings + Number(locked) });
  useEffect(() => {
    if (locked) forgetDraft(path);
  }, [locked, path]);
  const lock = useMemo(() => ({ locked, askToUnlock: () => setAsking(true) }), [locked]);
  return { lock, lockings: seen.lockings, asking, stopAsking: () => setAsking(false) };
}
