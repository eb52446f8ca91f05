import type { setup } from '@wails/go/models';
import type { ComponentProps } from 'react';
import { FormDialog } from '../../components';
import { useReport } from '../../reports/Reports';
import { useAgreement } from './useAgreement';

interface BuildDialogProps extends Omit<ComponentProps<typeof FormDialog>, 'onSubmit'> {
  change: (agreed: string[]) => Promise<setup.Outcome>;
  done: string;
}

/** ChangeDialog, for a change that may have concerns. */
export function BuildDialog({ change, done, ...dialog }: BuildDialogProps) {
  const tell = useReport();
  const { agree, question } = useAgreement(`${dialog.submitLabel} anyway`);
  async function submit() {
    const outcome = await agree(change);
    if (!outcome) return;
    dialog.onClose();
    tell(done, outcome.report);
  }
  return (
    <>
      <FormDialog {...dialog} onSubmit={submit} />
      {question}
    </>
  );
}
