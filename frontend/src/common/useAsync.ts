import { use, useCallback, useEffect, useState } from 'react';
import { parseError, type AppError } from './errors';
import { answerOf, preloaded } from './preload';
import { PrivateLock } from './privateLock';

interface Answer<T> {
  load: () => Promise<T>;
  attempt: number;
  data?: T;
  error?: AppError;
}

const patienceMs = 2000;

/**
 * Calls `load` now and whenever it changes, so pass a stable function: a bound method, or one from useCallback.
 * A reload keeps the old data on screen; a new `load` does not, so one agent's data never shows under another's name.
 * Reloads that are asked for during a load become one, after it, so that a stream of them cannot keep every answer away.
 * It also loads again when the private agent on screen is locked or unlocked.
 */
export function useAsync<T>(load: () => Promise<T>) {
  const [reloads, setReloads] = useState(0);
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<Answer<T> | undefined>(() => {
    const data = preloaded(load)?.data;
    return data === undefined ? undefined : { load, attempt, data };
  });
  const locked = use(PrivateLock)?.locked;

  useEffect(() => {
    let wanted = true;
    answerOf(load).then(
      (data) => {
        if (wanted) setAnswer({ load, attempt, data });
      },
      (thrown: unknown) => {
        if (wanted) setAnswer({ load, attempt, error: parseError(thrown) });
      },
    );
    return () => {
      wanted = false;
    };
  }, [load, attempt, locked]);

  // A load may hang, as on a drive that has gone. It is given up once the reloads behind it have paused.
  useEffect(() => {
    if (attempt === reloads) return;
    const timer = setTimeout(() => setAttempt(reloads), patienceMs);
    return () => clearTimeout(timer);
  }, [attempt, reloads]);

  const reload = useCallback(() => setReloads((count) => count + 1), []);
  const current = answer?.load === load ? answer : undefined;
  if (current?.attempt === attempt && attempt !== reloads) setAttempt(reloads);
  return { data: current?.data, error: current?.error, loading: current?.attempt !== reloads, reload };
}
