import type { ReactNode } from 'react';
import { useAction } from '../common/useAction';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { ErrorNotice } from './Notice';

interface ConfirmDialogProps {
  title: ReactNode;
  confirmLabel: string;
  /** Makes the button red, and Cancel the default. */
  danger?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

export function ConfirmDialog({ title, confirmLabel, danger, onConfirm, onClose, children }: ConfirmDialogProps) {
  const confirm = useAction(async () => {
    await onConfirm();
    onClose();
  });
  return (
    <Dialog
      size="small"
      title={title}
      busy={confirm.busy}
      onClose={onClose}
      onSubmit={confirm.run}
      footer={
        <>
          <Button autoFocus={danger} disabled={confirm.busy} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} autoFocus={!danger} busy={confirm.busy}>
            {confirmLabel}
          </Button>
        </>
      }
    >
      <div className="muted">{children}</div>
      <ErrorNotice error={confirm.error} />
    </Dialog>
  );
}
