import { MakeSample } from '@wails/go/app/FrameService';
import { ChooseKeysFile } from '@wails/go/app/SecretsService';
import { FolderOpen, KeyRound, MailOpen, Plus } from 'lucide-react';
import { useAction } from '../common/useAction';
import { Button, EmptyState, Logo, useToast } from '../components';
import { useWorkspace } from './workspace';

export function Home({ onNew, onOpen, onKeys }: { onNew: () => void; onOpen: () => void; onKeys: (path: string) => void }) {
  const { overview, review, show } = useWorkspace();
  const sample = useAction(async () => {
    const { path, password } = await MakeSample();
    review({ path, samplePassword: password });
  }, useToast().error);
  const chooseKeys = useAction(async () => {
    const path = await ChooseKeysFile();
    if (path !== '') onKeys(path);
  }, useToast().error);
  const none = overview.agents.length === 0;
  return (
    <EmptyState
      titlesScreen
      picture={<Logo size={56} />}
      title={none ? 'No agents yet' : 'Choose an agent'}
      actions={
        <>
          <Button variant="primary" icon={Plus} onClick={onNew}>
            New agent
          </Button>
          <Button icon={KeyRound} busy={chooseKeys.busy} onClick={() => chooseKeys.run()}>
            Import a .env…
          </Button>
          <Button icon={FolderOpen} onClick={onOpen}>
            Open a file…
          </Button>
          <Button variant="ghost" icon={MailOpen} busy={sample.busy} onClick={() => sample.run()}>
            Try a sample arrival
          </Button>
        </>
      }
    >
      {none ? 'Make one' : 'Pick one from the list'}, drop an .adf file on this window, or{' '}
      <button type="button" className="link" onClick={() => show({ screen: 'settings', page: 'folders' })}>
        track a folder
      </button>{' '}
      of them.
    </EmptyState>
  );
}
