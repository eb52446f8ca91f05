import type { custody } from '@wails/go/models';
import { sameArguments, useAction } from '../common/useAction';
import { useToast } from '../components';
import { saysSomething, useReport } from '../reports/Reports';

type Change<Args extends unknown[]> = (...args: Args) => Promise<custody.Report>;

/** For changes that need no dialog, and whose controls show the result. */
export function useChange() {
  const tell = useReport();
  const { run, busy } = useAction<[make: Change<[]>, ...what: unknown[]]>(
    async (make) => {
      const report = await make();
      if (saysSomething(report)) tell('Saved', report);
    },
    useToast().error,
    ([, ...last], [, ...next]) => sameArguments(last, next),
  );
  return { busy, run: <Args extends unknown[]>(change: Change<Args>, ...args: Args) => run(() => change(...args), change, ...args) };
}
