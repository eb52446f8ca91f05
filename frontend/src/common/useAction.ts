import { use, useRef, useState } from 'react';
import { parseError, type AppError } from './errors';
import { needsPassphrase, PrivateLock } from './privateLock';

/** Runs something that the user asked for, one at a time: a double click must not claim or delete twice. */
export function useAction<Args extends unknown[]>(
  action: (...args: Args) => unknown,
  onError?: (error: AppError) => void,
) {
  const lock = use(PrivateLock);
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<AppError>();

  async function perform(args: Args) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    setError(undefined);
    try {
      await action(...args);
    } catch (thrown) {
      const failure = parseError(thrown);
      if (lock && needsPassphrase(failure)) {
        lock.askToUnlock();
      } else {
        setError(failure);
        onError?.(failure);
      }
    } finally {
      running.current = false;
      setBusy(false);
    }
  }

  return { run: (...args: Args) => void perform(args), busy, error, clearError: () => setError(undefined) };
}
