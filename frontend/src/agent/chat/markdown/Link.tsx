import { OpenLink } from '@wails/go/app/LinksService';
import { useState, type ReactNode } from 'react';
import { CopyButton, FormDialog, TextBlock } from '../../../components';

/** As a browser reads it, so that a look-alike host shows in its xn-- form. */
function webAddress(written: string): URL | undefined {
  try {
    const address = new URL(written);
    return ['https:', 'http:'].includes(address.protocol) ? address : undefined;
  } catch {
    return undefined;
  }
}

/** Its words can say anything, so it shows where it leads before it opens. What is no web address stays text. */
export function Link({ address, children }: { address: string; children: ReactNode }) {
  const [asking, setAsking] = useState(false);
  const target = webAddress(address);
  if (!target) return children;
  const close = () => setAsking(false);
  return (
    <>
      <a
        className="link"
        role="button"
        tabIndex={0}
        title={target.href}
        onClick={() => setAsking(true)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' && event.key !== ' ') return;
          event.preventDefault();
          setAsking(true);
        }}
      >
        {children}
      </a>
      {asking && (
        <FormDialog
          title="Open this link?"
          description={
            <>
              It leads to <strong className="untrusted">{target.host}</strong>, which will see the whole address.
            </>
          }
          submitLabel="Open in browser"
          onSubmit={() => OpenLink(target.href).then(close)}
          onClose={close}
        >
          <div className="markdown-code">
            <TextBlock label="Address" text={target.href} />
            <CopyButton label="Copy the address" copy={target.href} />
          </div>
        </FormDialog>
      )}
    </>
  );
}
