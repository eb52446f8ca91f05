import { useEffect, useMemo, useState } from 'react';
import { forgetDraft } from '../chat/Composer';

/** Follows the lock of the agent on screen. Key by `lockings` whatever must not outlast one. */
export function usePrivateLock(path: string, state: string | undefined) {
  const locked = state === 'locked';
  const [asking, setAsking] = useState(false);
  const [seen, setSeen] = useState({ locked, lockings: 0 });
  if (seen.locked !== locked) setSeen({ locked, lockings: seen.lockings + Number(locked) });
  // A draft goes at a lock, and on leaving too, since a lock that comes off screen is not seen here.
  useEffect(() => {
    if (state === 'locked') forgetDraft(path);
    return () => {
      if (state === 'unlocked') forgetDraft(path);
    };
  }, [state, path]);
  const lock = useMemo(() => ({ locked, askToUnlock: () => setAsking(true) }), [locked]);
  return { lock, lockings: seen.lockings, asking, stopAsking: () => setAsking(false) };
}
