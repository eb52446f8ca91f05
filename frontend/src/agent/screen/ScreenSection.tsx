import { ReadScreen, SetScreen } from '@wails/go/app/ScreenService';
import type { app } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useLive } from '../../common/useLive';
import { DialogButton, Notice, RadioCards } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { LoadingSection, SetupSection } from '../setup/SetupSection';

const meanings: Record<string, string> = {
  off: 'None. With one it can see programs, click and type.',
  virtual: 'A virtual one, in the sandbox. You can watch it in the chat.',
  real: 'Your real one. Each conversation asks you first, in every mode.',
};

export function ScreenSection({ path }: { path: string }) {
  const { data: grant, error } = useLive(useCallback(() => ReadScreen(path), [path]));
  if (!grant) return <LoadingSection title="Screen" error={error} />;
  const change = (
    <DialogButton label={grant.screen === 'off' ? 'Give it a screen…' : 'Change screen…'}>
      {(close) => <ScreenDialog path={path} grant={grant} onClose={close} />}
    </DialogButton>
  );
  return <SetupSection title="Screen" description={meanings[grant.screen]} unused={grant.screen === 'off'} action={change} />;
}

function ScreenDialog({ path, grant, onClose }: { path: string; grant: app.ScreenGrant; onClose: () => void }) {
  const [chosen, setChosen] = useState(grant.screen === 'off' ? 'virtual' : grant.screen);
  const options = [
    { value: 'off', label: 'No screen', description: 'Programs on its virtual screen are ended.' },
    { value: 'virtual', label: 'A virtual screen', description: 'Its own, in the sandbox. It sees nothing of your desktop.' },
    {
      value: 'real',
      label: 'Your real screen',
      description: grant.no_real?.message ?? 'Your desktop, mouse and keyboard. Each conversation asks you first.',
      disabled: Boolean(grant.no_real),
    },
  ];
  return (
    <ChangeDialog
      title="Choose its screen"
      description="Its model gets pictures of the screen, so it must be one that takes images."
      danger={chosen === 'real'}
      submitLabel={chosen === 'real' ? 'Give it my screen' : 'Save'}
      change={() => SetScreen(path, chosen)}
      done="Screen saved"
      onClose={onClose}
    >
      <RadioCards label="Screen" options={options} value={chosen} onChange={setChosen} />
      {chosen === 'real' && (
        <Notice tone="warning">
          It can then do all that you can: open a terminal, read your files and keys, and use the sites that you are signed in
          to. All that it sees goes to its model’s provider.
        </Notice>
      )}
    </ChangeDialog>
  );
}
