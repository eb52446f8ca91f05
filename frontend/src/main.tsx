import '@fontsource-variable/inter/wght.css';
import './styles/tokens.css';
import './styles/base.css';

import { ListAgents } from '@wails/go/app/FrameService';
import { CheckLaunch } from '@wails/go/app/LaunchService';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { QuitQuestion } from './agent/setup/editor/Unsaved';
import { App } from './App';
import { keepDropsFromNavigating } from './common/drops';
import { preload } from './common/preload';
import { ErrorBoundary, ToastProvider } from './components';

keepDropsFromNavigating();

// One render, with the agents and the font at hand, is quicker than several on the way there. A slow start still gets its spinner.
const patience = 200;
const firstScreen = Promise.all([
  preload(CheckLaunch).then(({ identity }) => identity && preload(ListAgents)),
  document.fonts.load("1em 'Inter Variable'"),
]);

function render() {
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

// A failure is shown by the screen that takes up the call.
Promise.race([firstScreen, new Promise((giveUp) => setTimeout(giveUp, patience))]).then(render, render);
