import { CreateIdentity } from '@wails/go/app/LaunchService';
import { KeyRound, Sparkles } from 'lucide-react';
import { useState } from 'react';
import { useAction } from '../common/useAction';
import { Badge, Button, ErrorNotice, Inline, Logo, RadioCards, Stack } from '../components';
import { RestoreDialog } from '../restore/RestoreDialog';
import './Launch.css';

export function Welcome({ studioFound, onReady }: { studioFound: boolean; onReady: (created: boolean) => void }) {
  const [choice, setChoice] = useState<'new' | 'phrase'>(studioFound ? 'phrase' : 'new');
  const [restoring, setRestoring] = useState(false);
  const create = useAction(async () => {
    await CreateIdentity();
    onReady(true);
  });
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
          ]}
        />
        <ErrorNotice error={create.error} />
        <Inline>
          <Button
            variant="primary"
            size="large"
            autoFocus
            busy={create.busy}
            onClick={() => (choice === 'new' ? create.run() : setRestoring(true))}
          >
            Continue
          </Button>
        </Inline>
      </Stack>
      {restoring && <RestoreDialog onClose={() => setRestoring(false)} onRestored={() => onReady(false)} />}
    </main>
  );
}
