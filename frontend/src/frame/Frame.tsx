import { ChooseAgents, ListAgents } from '@wails/go/app/FrameService';
import { IdentitySummary } from '@wails/go/app/IdentityService';
import type { app, profile } from '@wails/go/models';
import { useEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import { PhraseDialog } from '../phrase/PhraseDialog';
import { Whereabouts, type Here } from '../common/cures';
import { focusScreen, rescueFocus, screenStart } from '../common/focus';
import { useAction } from '../common/useAction';
import { useEvent } from '../common/useEvent';
import { useLive } from '../common/useLive';
import { Button, ErrorNotice, JobProgress, useToast } from '../components';
import { Trouble } from '../launch/Trouble';
import { OutcomeDialog } from '../reports/Outcome';
import { StudioBanner } from '../settings/folders/Studio';
import './Frame.css';
import { Home } from './Home';
import { NewAgentDialog } from './NewAgentDialog';
import { AgentScreen, ArrivalDialog, DroppedKeys, SettingsScreen } from './screens';
import { Sidebar } from './Sidebar';
import { useActivity } from './useActivity';
import { useOpenRequests } from './useOpenRequests';
import { useSweep } from './useSweep';
import { WorkspaceContext, type Arrival, type View, type Workspace } from './workspace';

const nothingListed: app.Overview = { agents: [], health: [] };

export function Frame({ identityAtStart, offerPhrase }: { identityAtStart: profile.Summary; offerPhrase: boolean }) {
  const identity = useLive(IdentitySummary);
  const listing = useLive(ListAgents);
  const sweep = useSweep(listing.data !== undefined);
  const [view, show] = useState<View>({ screen: 'home' });
  const [tab, setTab] = useState('identity');
  const [dialog, setDialog] = useState<'phrase' | 'new-agent' | undefined>(offerPhrase ? 'phrase' : undefined);
  const [arrivals, setArrivals] = useState<Arrival[]>([]);
  const [keyFiles, setKeyFiles] = useState<string[]>([]);
  const open = useAction(ChooseAgents, useToast().error);

  function review(arrival: Arrival) {
    setArrivals((waiting) => (waiting.some(({ path }) => path === arrival.path) ? waiting : [...waiting, arrival]));
  }

  function showAgent(path: string, wantedTab: string) {
    show({ screen: 'agent', path });
    setTab(wantedTab);
  }

  function showNewAgent(path: string) {
    flushSync(() => setDialog(undefined)); // it hands the focus back to the sidebar
    focusScreen();
    showAgent(path, 'setup');
  }

  function importKeys(path: string) {
    setKeyFiles((waiting) => (waiting.includes(path) ? waiting : [...waiting, path]));
  }

  useEffect(rescueFocus, [view, tab]);
  useActivity();
  useOpenRequests(({ path, needs_review }) => (needs_review ? review({ path }) : show({ screen: 'agent', path })), importKeys);
  useEvent('menu', (action) => {
    // The menu bar is outside the page, so a modal dialog does not hold it back.
    if (document.querySelector('dialog[open]')) return;
    if (action === 'new-agent') setDialog('new-agent');
    if (action === 'open') open.run();
    if (action === 'settings') show({ screen: 'settings', page: 'identity' });
  });

  if (identity.error) return <Trouble error={identity.error} retrying={identity.loading} onRetry={identity.reload} />;

  const workspace: Workspace = {
    identity: identity.data ?? identityAtStart,
    overview: listing.data ?? nothingListed,
    show,
    showAgent,
    review,
    writeDown: () => setDialog('phrase'),
    sweep: sweep.run,
  };
  const here: Here = {
    tab: view.screen === 'agent' ? tab : undefined,
    page: view.screen === 'settings' ? view.page : undefined,
    go: (place) => (place.page ? show({ screen: 'settings', page: place.page }) : setTab(place.tab ?? tab)),
  };
  const [arrival] = arrivals;
  const [keyFile] = keyFiles;
  const newAgent = () => setDialog('new-agent');
  const closeDialog = () => setDialog(undefined);
  const progress = listing.data
    ? sweep.busy && <JobProgress key="sweep" job="sweep" label="Checking" />
    : listing.loading && <JobProgress key="list" job="list" label="Reading" stoppable={false} />;

  return (
    <WorkspaceContext value={workspace}>
      <div className="frame">
        <Sidebar view={view} progress={progress} onNew={newAgent} onOpen={() => open.run()} onChat={(path) => showAgent(path, 'chat')} />
        <main>
          <span id={screenStart} tabIndex={-1} />
          <Whereabouts value={here}>
            {listing.error && (
              <div className="frame-notice">
                <ErrorNotice error={listing.error} action={<Button onClick={listing.reload}>Try again</Button>} />
              </div>
            )}
            <StudioBanner />
            {view.screen === 'home' && listing.data && <Home onNew={newAgent} onOpen={() => open.run()} onKeys={importKeys} />}
            {view.screen === 'agent' && <AgentScreen key={view.path} path={view.path} tab={tab} onTab={setTab} />}
            {view.screen === 'settings' && <SettingsScreen page={view.page} />}
          </Whereabouts>
        </main>
      </div>
      {dialog === 'phrase' && (
        <PhraseDialog
          ownerDid={workspace.identity.owner_did}
          writtenDown={workspace.identity.backed_up}
          onClose={closeDialog}
        />
      )}
      {dialog === 'new-agent' && <NewAgentDialog onCreated={showNewAgent} onClose={closeDialog} />}
      {arrival && !dialog && (
        <ArrivalDialog
          key={arrival.path}
          arrival={arrival}
          onOpened={(path) => show({ screen: 'agent', path })}
          onClose={() => setArrivals((waiting) => waiting.filter((other) => other !== arrival))}
        />
      )}
      {keyFile && listing.data && !arrival && !dialog && (
        <DroppedKeys
          key={keyFile}
          source={keyFile}
          onScreen={view.screen === 'agent' ? view.path : undefined}
          onClose={() => setKeyFiles(keyFiles.slice(1))}
        />
      )}
      {sweep.toTell && (
        <OutcomeDialog
          title="Your agents have new keys"
          outcome={{ updated: sweep.toTell, problems: [] }}
          onClose={sweep.dismiss}
        />
      )}
    </WorkspaceContext>
  );
}
