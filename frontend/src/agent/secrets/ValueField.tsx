import { IsPadded } from '@wails/go/app/SecretsService';
import { useEffect, useState, type ClipboardEvent } from 'react';
import { Notice, PasswordField, TextArea } from '../../components';

interface ValueFieldProps {
  secretName: string;
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Masked while it is one line. A one-line field would silently join the lines of a pasted key file. */
export function ValueField({ secretName, ...field }: ValueFieldProps) {
  const [severalLines, setSeveralLines] = useState(false);
  const [padded, setPadded] = useState(false);
  useEffect(() => {
    let wanted = true;
    void IsPadded(secretName, field.value).then((answer) => wanted && setPadded(answer));
    return () => {
      wanted = false;
    };
  }, [secretName, field.value]);

  function handlePaste(event: ClipboardEvent) {
    const text = event.clipboardData.getData('text/plain');
    if (!/[\r\n]/.test(text)) return;
    event.preventDefault();
    const oneLine = /^([^\r\n]*)\r?\n$/.exec(text)?.[1];
    setSeveralLines(oneLine === undefined);
    field.onChange(oneLine ?? text);
  }

  return (
    <>
      {severalLines ? (
        <TextArea {...field} mono autoFocus rows={6} hint="Its line breaks are kept." />
      ) : (
        <PasswordField {...field} onPaste={handlePaste} hint="You can also paste several lines, such as a key file." />
      )}
      {padded && (
        <Notice tone="warning" title="There are spaces, blank lines or invisible characters around it or in it">
          They count as part of the value, and a provider may refuse it. Remove them unless you mean them.
        </Notice>
      )}
    </>
  );
}
