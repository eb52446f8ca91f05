import { lazy, Suspense, useDeferredValue } from 'react';
import { ErrorBoundary, Untrusted } from '../../../components';

const Formatted = lazy(() => import('./Formatted'));

// The parser's time grows faster than some texts do, and it runs on the window's only thread.
const longestFormatted = 40_000;
const mostMarksInAParagraph = 400;

const isCostly = (text: string) =>
  text.length > longestFormatted ||
  text.split(/\n\s*\n/).some((paragraph) => paragraph.replace(/[^*_~[\]>]/g, '').length > mostMarksInAParagraph);

/** A model's answer. It can only format its text: no HTML runs, no image loads, and no link opens unseen. */
export function Markdown({ text }: { text: string }) {
  const settled = useDeferredValue(text);
  const plain = (
    <p>
      <Untrusted text={settled} multiline />
    </p>
  );
  if (isCostly(settled)) return plain;
  return (
    <ErrorBoundary fallback={plain}>
      <Suspense fallback={plain}>
        <Formatted text={settled} />
      </Suspense>
    </ErrorBoundary>
  );
}
