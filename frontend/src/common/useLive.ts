import { useAsync } from './useAsync';
import { useEvent } from './useEvent';

/** useAsync for what can change behind the page's back. `load` must not be a job, whose end counts as a change. */
export function useLive<T>(load: () => Promise<T>) {
  const answer = useAsync(load);
  useEvent('changed', answer.reload);
  return answer;
}
