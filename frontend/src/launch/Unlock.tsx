import { UnlockKeys } from '@wails/go/app/LaunchService';
import { useState } from 'react';
import { useAction } from '../common/useAction';
import { Button, DialogButton, Inline, Logo, PasswordField, Stack } from '../components';
import { RestoreDialog } from '../restore/RestoreDialog';
import './Launch.css';

export function Unlock({ onUnlocked }: { onUnlocked: () => void }) {
  const [password, setPassword] = useState('');
  const unlock = useAction(async () => {
    await UnlockKeys(password);
    onUnlocked();
  });
  return (
    <main className="launch">
      <Stack gap={5}>
        <header>
          <Logo size={64} />
          <h1>Unlock Keyward</h1>
          <p className="muted">Your phrase and keys are encrypted under your master password.</p>
        </header>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            unlock.run();
          }}
        >
          <Stack>
            <PasswordField
              label="Master password"
              autoFocus
              value={password}
              onChange={(typed) => {
                setPassword(typed);
                unlock.clearError();
              }}
              error={unlock.error && `${unlock.error.message} ${unlock.error.hint}`}
            />
            <Button type="submit" variant="primary" size="large" disabled={password === ''} busy={unlock.busy}>
              Unlock
            </Button>
          </Stack>
        </form>
        <Inline>
          <DialogButton label="Restore from your phrase…" variant="ghost">
            {(close) => <RestoreDialog wayOut="choose-store" onClose={close} onRestored={onUnlocked} />}
          </DialogButton>
        </Inline>
      </Stack>
    </main>
  );
}
