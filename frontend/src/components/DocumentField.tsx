import { LoadDocument } from '@wails/go/app/ChoosersService';
import type { ReactNode } from 'react';
import { useAction } from '../common/useAction';
import { Button } from './Button';
import { TextArea } from './TextField';

interface DocumentFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: ReactNode;
  error?: ReactNode;
}

/** Takes a contact card or a certificate, pasted or from a file. */
export function DocumentField({ error, ...field }: DocumentFieldProps) {
  const load = useAction(async () => {
    const text = await LoadDocument(`Open a ${field.label.toLowerCase()}`);
    if (text !== '') field.onChange(text);
  });
  return (
    <TextArea
      {...field}
      mono
      rows={3}
      placeholder="Paste it here"
      error={load.error?.message ?? error}
      onInput={load.clearError}
      trailing={
        <Button variant="ghost" size="small" busy={load.busy} onClick={() => load.run()}>
          From a file…
        </Button>
      }
    />
  );
}
