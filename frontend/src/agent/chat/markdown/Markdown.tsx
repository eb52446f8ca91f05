import { lazy, Suspense, useDeferredValue } from 'react';
import { ErrorBoundary, Untrusted } from '../../../components';

const Formatted = lazy(() => import('./Formatted'));

/** A model's answer. It can only format its text: no HTML runs, no image loads, and no link opens unseen. */
export function Markdown({ text }: { text: string }) {
  const settled = useDeferredValue(text);
  const plain = (
    <p>
      <Untrusted text={settled} multiline />
    </p>
  );
  return (
    <ErrorBoundary fallback={plain}>
      <Suspense fallback={plain}>
        <Formatted text={settled} plain={plain} />
      </Suspense>
    </ErrorBoundary>
  );
}
