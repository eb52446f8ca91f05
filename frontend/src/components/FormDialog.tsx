import { useState, type ReactNode } from 'react';
import { useAction } from '../common/useAction';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { ErrorNotice } from './Notice';

interface FormDialogProps {
  title: ReactNode;
  description?: ReactNode;
  size?: 'small' | 'medium' | 'large';
  submitLabel: string;
  cancelLabel?: string;
  /** False while the form is incomplete. */
  ready?: boolean;
  /** Makes the button red, and Cancel the default. */
  danger?: boolean;
  /** A failure is shown in the dialog. On success, it closes the dialog or moves to the next step itself. */
  onSubmit: () => unknown;
  /** What was chosen outside the form's fields, such as a file. A failure goes when it changes, as it does on typing. */
  chosen?: string;
  onBack?: () => void;
  onClose: () => void;
  /** Shown while onSubmit runs. */
  progress?: ReactNode;
  children?: ReactNode;
}

export function FormDialog(props: FormDialogProps) {
  const {
    submitLabel,
    cancelLabel = 'Cancel',
    ready = true,
    danger,
    onSubmit,
    chosen,
    onBack,
    progress,
    children,
    ...dialog
  } = props;
  const submit = useAction(onSubmit);
  const [lastChosen, setLastChosen] = useState(chosen);
  if (chosen !== lastChosen) {
    setLastChosen(chosen);
    submit.clearError();
  }
  return (
    <Dialog
      {...dialog}
      busy={submit.busy}
      onEdit={submit.clearError}
      onSubmit={ready ? submit.run : undefined}
      footer={
        <>
          {onBack && (
            <Button variant="ghost" className="footer-start" disabled={submit.busy} onClick={onBack}>
              Back
            </Button>
          )}
          <Button autoFocus={danger && ready} disabled={submit.busy} onClick={dialog.onClose}>
            {cancelLabel}
          </Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} disabled={!ready} busy={submit.busy}>
            {submitLabel}
          </Button>
        </>
      }
    >
      {children}
      {submit.busy && progress}
      <ErrorNotice error={submit.error} />
    </Dialog>
  );
}

interface MessageDialogProps extends Pick<FormDialogProps, 'title' | 'description' | 'size' | 'onClose' | 'children'> {
  closeLabel?: string;
}

/** For something that is only read. */
export function MessageDialog({ closeLabel = 'Done', ...dialog }: MessageDialogProps) {
  const close = (
    <Button variant="primary" autoFocus onClick={dialog.onClose}>
      {closeLabel}
    </Button>
  );
  return <Dialog {...dialog} footer={close} />;
}
