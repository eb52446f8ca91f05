import { useState, type ClipboardEvent } from 'react';
import { PasswordField, TextArea } from '../../components';

/** Masked while it is one line. A one-line field would silently join the lines of a pasted key file. */
export function ValueField(field: { label: string; value: string; onChange: (value: string) => void }) {
  const [severalLines, setSeveralLines] = useState(false);

  function handlePaste(event: ClipboardEvent) {
    const text = event.clipboardData.getData('text/plain');
    if (!/[\r\n]/.test(text)) return;
    event.preventDefault();
    const oneLine = /^([^\r\n]*)\r?\n$/.exec(text)?.[1];
    setSeveralLines(oneLine === undefined);
    field.onChange(oneLine ?? text);
  }

  if (severalLines) return <TextArea {...field} mono autoFocus rows={6} hint="Its line breaks are kept." />;
  return (
    <PasswordField {...field} onPaste={handlePaste} hint="You can also paste several lines, such as a key file." />
  );
}
