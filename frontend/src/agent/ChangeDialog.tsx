import type { custody } from '@wails/go/models';
import type { ComponentProps } from 'react';
import { FormDialog } from '../components';
import { useReport } from '../reports/Reports';

interface ChangeDialogProps extends Omit<ComponentProps<typeof FormDialog>, 'onSubmit'> {
  change: () => Promise<custody.Report>;
  /** What to say when it has worked. */
  done: string;
}

/** Makes one change to an agent, closes, and tells what came of it. */
export function ChangeDialog({ change, done, ...dialog }: ChangeDialogProps) {
  const tell = useReport();
  async function submit() {
    const report = await change();
    dialog.onClose();
    tell(done, report);
  }
  return <FormDialog {...dialog} onSubmit={submit} />;
}
