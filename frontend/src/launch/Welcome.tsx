import { CreateIdentity, SetUpNeedsStore } from '@wails/go/app/LaunchService';
import type { app } from '@wails/go/models';
import { ArchiveRestore, KeyRound, Sparkles } from 'lucide-react';
import { useState } from 'react';
import { useAction } from '../common/useAction';
import { Badge, Button, ErrorNotice, Inline, Logo, RadioCards, Stack } from '../components';
import { isStoreTrouble, KeyStoreDialog, usualStore } from '../keystore/KeyStoreDialog';
import { RestoreBackupDialog } from '../restore/RestoreBackupDialog';
import { RestoreDialog } from '../restore/RestoreDialog';
import './Launch.css';

export function Welcome({ studioFound, onReady }: { studioFound: boolean; onReady: (created: boolean) => void }) {
  const [choice, setChoice] = useState<'new' | 'phrase' | 'backup'>(studioFound ? 'phrase' : 'new');
  const [dialog, setDialog] = useState<'phrase' | 'backup' | 'store'>();
  const close = () => setDialog(undefined);
  async function createIn(store: app.StoreChoice) {
    await CreateIdentity(store);
    onReady(true);
  }
  const create = useAction(async () => ((await SetUpNeedsStore()) ? setDialog('store') : createIn(usualStore)));
  return (
    <main className="launch">
      <Stack gap={5}>
        <header>
          <Logo size={64} />
          <h1>Welcome to Keyward</h1>
          <p className="muted">
            Keyward seals the keys inside your agent files. A leaked file gives none away, and twelve words bring them
            all back.
          </p>
        </header>
        <RadioCards
          label="How to begin"
          value={choice}
          onChange={setChoice}
          options={[
            {
              value: 'new',
              icon: Sparkles,
              label: 'Create a new identity',
              description: 'Keyward makes twelve words for you. No account is needed.',
            },
            {
              value: 'phrase',
              icon: KeyRound,
              label: <>I have a phrase {studioFound && <Badge tone="success">Recommended</Badge>}</>,
              description: studioFound
                ? 'ADF Studio is on this computer. Use its twelve words, and your agents stay yours in both apps.'
                : 'Use the twelve words from another computer, or from ADF Studio.',
            },
            {
              value: 'backup',
              icon: ArchiveRestore,
              label: 'Restore a backup',
              description: 'Get your agents back from a file and your phrase.',
            },
          ]}
        />
        <ErrorNotice error={create.error} />
        <Inline>
          <Button
            variant="primary"
            size="large"
            autoFocus
            busy={create.busy}
            onClick={() => (choice === 'new' ? create.run() : setDialog(choice))}
          >
            Continue
          </Button>
          {isStoreTrouble(create.error) && (
            <Button size="large" onClick={() => setDialog('store')}>
              Keep the keys elsewhere…
            </Button>
          )}
        </Inline>
      </Stack>
      {dialog === 'phrase' && <RestoreDialog onClose={close} onRestored={() => onReady(false)} />}
      {dialog === 'backup' && (
        <RestoreBackupDialog
          needsPhrase
          onClose={() => {
            close();
            onReady(false); // also after a restore that was stopped, which may have imported the phrase
          }}
        />
      )}
      {dialog === 'store' && (
        <KeyStoreDialog
          title="Where should your keys be kept?"
          description="They open all your agents. You can move them later."
          submitLabel="Create identity"
          onSubmit={createIn}
          onClose={close}
        />
      )}
    </main>
  );
}
