import { FileWarning, Hourglass, KeyRound, Lock, TriangleAlert, Unplug, type LucideIcon } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { AppError } from '../common/errors';
import { Button, EmptyState, Inline, Notice, Spinner, Stack, Untrusted } from '../components';
import { RestoreDialog, type WayOut } from '../restore/RestoreDialog';
import './Launch.css';

interface Kind {
  icon: LucideIcon;
  title: string;
  /** What importing the phrase has to do. Without one, importing would not help. */
  wayOut?: WayOut;
  /** Set where trying again will not help by itself. */
  restoreFirst?: boolean;
  /** In place of the error's own. */
  hint?: string;
}

const kinds: Record<string, Kind> = {
  key_store_locked: { icon: Lock, title: 'Your key store did not open', wayOut: 'choose-store' },
  key_store_slow: {
    icon: Hourglass,
    title: 'The keychain is not answering',
    wayOut: 'choose-store',
    hint: 'If your system asks you to unlock it, answer there. Keyward keeps trying.',
  },
  key_store_unavailable: { icon: Unplug, title: 'Keyward cannot reach your keys', wayOut: 'choose-store' },
  key_missing: {
    icon: KeyRound,
    title: 'Your keys are missing',
    wayOut: 'same-store',
    restoreFirst: true,
    hint: 'Get the twelve words that you wrote down, and restore from them.',
  },
  settings_damaged: {
    icon: FileWarning,
    title: 'Keyward’s settings are damaged',
    wayOut: 'set-aside',
    hint: 'Mend the file or put back a copy of it, and try again. Or restore from your phrase, which keeps the file under another name.',
  },
};

function kindOf({ code, message }: AppError): Kind {
  if (code === 'key_store_unavailable' && message.includes('KEYWARD_SECRET_KEY')) {
    return { icon: KeyRound, title: 'Keyward needs your master key', wayOut: 'choose-store' };
  }
  return kinds[code] ?? { icon: TriangleAlert, title: 'Keyward cannot start' };
}

export function Trouble({ error, retrying, onRetry }: { error: AppError; retrying: boolean; onRetry: () => void }) {
  const { icon: Icon, title, wayOut, restoreFirst, hint = error.hint } = kindOf(error);
  const [restoring, setRestoring] = useState(false);
  // The keychain's prompt outlasts one call, and the next call waits for the same prompt.
  const waiting = error.code === 'key_store_slow' && !restoring;
  useEffect(() => {
    if (waiting && !retrying) onRetry();
  }, [waiting, retrying, onRetry]);
  return (
    <main className="launch">
      <Stack gap={5}>
        <header>
          <span className="empty-state-icon">
            <Icon size={24} />
          </span>
          <h1>{title}</h1>
          <p className="muted">No key was replaced, and your agents have not been touched.</p>
        </header>
        <Notice tone="warning" title={<Untrusted text={error.message} />}>
          <Untrusted text={hint} />
        </Notice>
        <Inline>
          <Button variant={restoreFirst ? 'secondary' : 'primary'} autoFocus busy={retrying} onClick={onRetry}>
            Try again
          </Button>
          {wayOut && (
            <Button variant={restoreFirst ? 'primary' : 'secondary'} onClick={() => setRestoring(true)}>
              Restore from your phrase…
            </Button>
          )}
        </Inline>
      </Stack>
      {restoring && <RestoreDialog wayOut={wayOut} onClose={() => setRestoring(false)} onRestored={onRetry} />}
    </main>
  );
}

/** Seen only when the key store is slow. */
export function Starting() {
  return (
    <main className="starting">
      <EmptyState picture={<Spinner size={28} />} title="Opening your keys">
        If your system asks you to unlock its keychain, answer it there.
      </EmptyState>
    </main>
  );
}
