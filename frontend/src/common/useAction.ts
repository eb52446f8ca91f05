import { use, useRef, useState } from 'react';
import { parseError, type AppError } from './errors';
import { needsPassphrase, PrivateLock } from './privateLock';
import { newQueue } from './queue';

/** For an action that several controls share, or one that can be set to several values. */
export const sameArguments = (last: unknown[], next: unknown[]) =>
  last.every((one, at) => (typeof one === 'function' ? one === next[at] : JSON.stringify(one) === JSON.stringify(next[at])));

/**
 * Runs something that the user asked for, one at a time. A repeat of a run that has not ended is dropped, since a double click
 * must not claim or delete twice. Any other run waits its turn.
 */
export function useAction<Args extends unknown[]>(
  action: (...args: Args) => unknown,
  onError?: (error: AppError) => void,
  isRepeat: (last: Args, next: Args) => boolean = () => true,
) {
  const lock = use(PrivateLock);
  const [inOrder] = useState(newQueue);
  const unfinished = useRef<Args>(undefined);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<AppError>();

  async function perform(args: Args) {
    if (unfinished.current && isRepeat(unfinished.current, args)) return;
    unfinished.current = args;
    setBusy(true);
    setError(undefined);
    try {
      await inOrder(() => action(...args));
    } catch (thrown) {
      const failure = parseError(thrown);
      if (lock && needsPassphrase(failure)) {
        lock.askToUnlock();
      } else {
        setError(failure);
        onError?.(failure);
      }
    } finally {
      if (unfinished.current === args) {
        unfinished.current = undefined;
        setBusy(false);
      }
    }
  }

  return { run: (...args: Args) => void perform(args), busy, error, clearError: () => setError(undefined) };
}
