import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { QuitQuestion } from './agent/setup/editor/Unsaved';
import { App } from './App';
import { ErrorBoundary, ToastProvider } from './components';

export function render() {
  const root = document.getElementById('root');
  if (!root) throw new Error('index.html has no #root');
  createRoot(root).render(
    <StrictMode>
      <ErrorBoundary>
        <ToastProvider>
          <App />
          <QuitQuestion />
        </ToastProvider>
      </ErrorBoundary>
    </StrictMode>,
  );
}
