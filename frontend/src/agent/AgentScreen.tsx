import { FollowAgent } from '@wails/go/app/AgentService';
import { ForgetAgent } from '@wails/go/app/FrameService';
import type { app } from '@wails/go/models';
import { Copy, ListX, Share2 } from 'lucide-react';
import { useCallback } from 'react';
import { copyText } from '../common/clipboard';
import { parseError } from '../common/errors';
import { fileName } from '../common/format';
import { PrivateLock } from '../common/privateLock';
import { useAction } from '../common/useAction';
import { useLive } from '../common/useLive';
import { DialogButton, Menu, Path, Screen, Spinner, Stack, Tabs, Untrusted, useToast } from '../components';
import { AgentPicture, StatusBadge } from '../frame/Status';
import { useWorkspace } from '../frame/workspace';
import { saysSomething, useReport } from '../reports/Reports';
import { ShareDialog } from '../share/ShareDialog';
import './Agent.css';
import { Closed } from './Closed';
import { Notices } from './Notices';
import { LockButton, PrivacyBadge, PrivacyNotices } from './private/PrivacyState';
import { LockedContent, UnlockDialog } from './private/Unlock';
import { usePrivateLock } from './private/usePrivateLock';
import { readAgent, useSelected } from './selection';
import { agentTabs } from './tabs';

export function AgentScreen({ path, tab, onTab }: { path: string; tab: string; onTab: (tab: string) => void }) {
  const { overview, show } = useWorkspace();
  const tell = useReport();
  const toast = useToast();
  useSelected(path);
  const open = useCallback(async () => {
    const opened = await readAgent(path).catch(async (thrown: unknown) => {
      const renamed = parseError(thrown).code === 'not_found' && (await FollowAgent(path));
      if (renamed) show({ screen: 'agent', path: renamed });
      throw thrown;
    });
    if (saysSomething(opened.upkeep)) tell('Brought up to date', opened.upkeep);
    return opened;
  }, [path, show, tell]);
  const { data: view, error, reload } = useLive(open);
  const { lock, lockings, asking, stopAsking } = usePrivateLock(path, view?.privacy.state);

  // If the file becomes another agent or is locked, nothing typed, revealed or decrypted stays.
  const lifetime = `${view?.details.did ?? ''} ${lockings}`;

  const copyPath = useAction(() => copyText(path), toast.error);
  const forget = useAction(async () => {
    await ForgetAgent(path);
    show({ screen: 'home' });
    toast.success('Removed from the list', 'The file is still where it was.');
  }, toast.error);

  const entry = overview.agents.find((agent) => agent.path === path);
  const menu = [
    { label: 'Copy its path', icon: Copy, onSelect: copyPath.run },
    ...(entry?.tracked ? [] : [{ label: 'Remove from the list', icon: ListX, onSelect: forget.run }]),
  ];
  const subtitle = (
    <div className="agent-place">
      {view && <PrivacyBadge privacy={view.privacy} />}
      <span className="truncate">
        <Path path={path} />
      </span>
    </div>
  );
  return (
    <PrivateLock value={lock}>
      <Screen
        picture={<AgentPicture did={view?.details.did ?? entry?.did} size={44} />}
        title={<Untrusted text={view?.details.name ?? entry?.name ?? fileName(path)} />}
        subtitle={subtitle}
        actions={
          <>
            {entry && <StatusBadge agent={entry} />}
            {view && <LockButton path={path} privacy={view.privacy} onUnlock={lock.askToUnlock} />}
            {view && (
              <DialogButton key={lifetime} label="Share a copy…" size="medium" icon={Share2}>
                {(close) => <ShareDialog view={view} onClose={close} />}
              </DialogButton>
            )}
            <Menu label="More" items={menu} />
          </>
        }
      >
        {error && <Closed path={path} error={error} onRetry={reload} />}
        {!error && !view && (
          <div className="empty-state">
            <Spinner size={24} label="Opening" />
          </div>
        )}
        {view && (
          <Tabs
            label="Agent"
            tabs={agentTabs.map(({ count, ...rest }) => ({ ...rest, count: count?.(view) }))}
            value={tab}
            onChange={onTab}
          >
            <Stack key={lifetime} gap={5}>
              <Notices details={view.details} entry={entry} />
              <PrivacyNotices path={path} privacy={view.privacy} />
              <TabContent view={view} tab={tab} />
            </Stack>
          </Tabs>
        )}
      </Screen>
      {view && asking && <UnlockDialog path={path} privacy={view.privacy} onClose={stopAsking} />}
    </PrivateLock>
  );
}

function TabContent({ view, tab }: { view: app.AgentView; tab: string }) {
  const { Content, whileLocked } = agentTabs.find(({ value }) => value === tab) ?? {};
  if (whileLocked && view.privacy.state === 'locked') {
    return <LockedContent title={whileLocked} path={view.details.path} privacy={view.privacy} />;
  }
  return Content && <Content view={view} />;
}
