import { UnlockPrivate } from '@wails/go/app/PrivateService';
import type { agent } from '@wails/go/models';
import { LockKeyhole } from 'lucide-react';
import { useState } from 'react';
import { useAction } from '../../common/useAction';
import { Button, DialogButton, EmptyState, FormDialog, PasswordField } from '../../components';
import { saysSomething, useReport } from '../../reports/Reports';
import { ConversionProgress } from './ConversionDialog';
import { LostPassphraseDialog } from './EndDialogs';

interface UnlockProps {
  path: string;
  privacy: agent.Privacy;
}

export function otherWaysIn({ inherited, escrow, phrase }: agent.Privacy): string | undefined {
  if (inherited) return 'For a shared copy, it is the share password.';
  const ways = [escrow && 'the escrow passphrase', phrase && 'your twelve words'].filter(Boolean);
  return ways.length > 0 ? `Or ${ways.join(', or ')}.` : undefined;
}

function useUnlock({ path, privacy }: UnlockProps) {
  const tell = useReport();
  const [typed, setTyped] = useState('');
  async function unlock() {
    const report = await UnlockPrivate(path, typed);
    if (saysSomething(report)) tell('Unlocked', report);
  }
  const field = { label: 'Passphrase', hint: otherWaysIn(privacy), value: typed, onChange: setTyped };
  return { unlock, field, ready: typed !== '', progress: privacy.converting && <ConversionProgress /> };
}

export function UnlockDialog({ onClose, ...props }: UnlockProps & { onClose: () => void }) {
  const { unlock, field, ready, progress } = useUnlock(props);
  return (
    <FormDialog
      size="small"
      title="Unlock this private agent"
      description="It locks again after 15 minutes without a key press or click."
      submitLabel="Unlock"
      ready={ready}
      progress={progress}
      onSubmit={() => unlock().then(onClose)}
      onClose={onClose}
    >
      <PasswordField {...field} />
    </FormDialog>
  );
}

/** Stands in for content that is encrypted. */
export function LockedContent({ title, ...props }: UnlockProps & { title: string }) {
  const { unlock, field, ready, progress } = useUnlock(props);
  const submit = useAction(unlock);
  const form = (
    <div className="unlock">
      <form
        className="unlock"
        onSubmit={(event) => {
          event.preventDefault();
          submit.run();
        }}
      >
        <PasswordField {...field} error={submit.error?.message} />
        <Button type="submit" variant="primary" disabled={!ready} busy={submit.busy}>
          Unlock
        </Button>
        {submit.busy && progress}
      </form>
      <DialogButton label="I lost the passphrase…" variant="ghost">
        {(close) => <LostPassphraseDialog {...props} onClose={close} />}
      </DialogButton>
    </div>
  );
  return (
    <div className="locked-content">
      <EmptyState icon={LockKeyhole} title={title} actions={form}>
        A private agent does not run until you unlock it.
      </EmptyState>
    </div>
  );
}
