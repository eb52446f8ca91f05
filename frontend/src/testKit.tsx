import { render } from '@testing-library/react';
import type { ReactNode } from 'react';
import { ToastProvider } from './components';
import { ReportProvider } from './reports/Reports';

export function renderScreen(screen: ReactNode) {
  return render(
    <ToastProvider>
      <ReportProvider>{screen}</ReportProvider>
    </ToastProvider>,
  );
}

/** An error as a bound method rejects with it. */
export function fault(message: string, code = ''): Error {
  return new Error(JSON.stringify({ kind: 'failed', code, message, hint: '' }));
}

export const nothingToReport = { change_upstream: [], dropped: [], notes: [] };
