import { SaveDocument } from '@wails/go/app/ChoosersService';
import type { ReactNode } from 'react';
import { copyText } from '../common/clipboard';
import { fileName } from '../common/format';
import { useAction } from '../common/useAction';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { ErrorNotice } from './Notice';
import { useToast } from './Toasts';

interface DocumentDialogProps {
  title: string;
  description: string;
  /** Public text that is meant for another program, so it is handed over and not shown. */
  document: string;
  suggestedName: string;
  onClose: () => void;
  children: ReactNode;
}

export function DocumentDialog({ document, suggestedName, children, ...dialog }: DocumentDialogProps) {
  const toast = useToast();
  const copy = useAction(async () => {
    await copyText(document);
    toast.success('Copied');
  });
  const save = useAction(async () => {
    const path = await SaveDocument('Save as', suggestedName, document);
    if (path !== '') toast.success(`Saved ${fileName(path)}`);
  });
  return (
    <Dialog
      {...dialog}
      footer={
        <>
          <Button variant="ghost" className="footer-start" onClick={dialog.onClose}>
            Close
          </Button>
          <Button busy={save.busy} onClick={() => save.run()}>
            Save as a file…
          </Button>
          <Button variant="primary" autoFocus onClick={() => copy.run()}>
            Copy
          </Button>
        </>
      }
    >
      {children}
      <ErrorNotice error={save.error ?? copy.error} />
    </Dialog>
  );
}
