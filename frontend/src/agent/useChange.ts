import type { custody } from '@wails/go/models';
import { useAction } from '../common/useAction';
import { useToast } from '../components';
import { saysSomething, useReport } from '../reports/Reports';

/** For a change that needs no dialog, and whose control shows the result. */
export function useChange() {
  const tell = useReport();
  return useAction(async (change: () => Promise<custody.Report>) => {
    const report = await change();
    if (saysSomething(report)) tell('Saved', report);
  }, useToast().error);
}
