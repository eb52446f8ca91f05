import { WipeLockedAgent } from '@wails/go/app/SecurityService';
import { Eye, FileQuestion, Lock, TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import type { AppError } from '../common/errors';
import { useAction } from '../common/useAction';
import { Advice, Button, DialogButton, EmptyState, PasswordField, Untrusted } from '../components';
import { useWorkspace } from '../frame/workspace';
import { MergeTwins, useTwins } from './merge/MergeButtons';
import { WipeDialog } from './security/WipeDialog';
import { openLock } from './selection';

/** Stands in for the tabs of an agent that did not open. */
export function Closed({ path, error, onRetry }: { path: string; error: AppError; onRetry: () => void }) {
  const { review } = useWorkspace();
  const twins = useTwins(path);
  if (error.code === 'lock_password_needed') return <LockPrompt path={path} />;
  if (error.kind === 'needs_review') {
    const action = (
      <>
        <Button variant="primary" onClick={() => review({ path })}>
          Review…
        </Button>
        {twins.length > 0 && <MergeTwins path={path} twins={twins} size="medium" />}
      </>
    );
    return (
      <EmptyState icon={Eye} title="Waiting for your review" actions={action}>
        <Untrusted text={error.message} /> It does nothing until you have seen what it can do.
        {twins.length > 0 && ' Another file has the same identity, and merging the two keeps the work of both.'}
      </EmptyState>
    );
  }
  const gone = error.code === 'not_found';
  return (
    <EmptyState
      icon={gone ? FileQuestion : TriangleAlert}
      title={gone ? 'This file is gone' : 'This agent cannot be opened'}
      actions={<Button onClick={onRetry}>Try again</Button>}
    >
      {gone ? (
        'It was moved or deleted, or its drive is not connected.'
      ) : (
        <>
          <Untrusted text={error.message} /> <Advice on={error} />
        </>
      )}
    </EmptyState>
  );
}

function LockPrompt({ path }: { path: string }) {
  const [password, setPassword] = useState('');
  const unlock = useAction(() => openLock(path, password));
  // Someone who is moving through the list by arrow keys keeps their place.
  const [takeFocus] = useState(() => !document.activeElement?.matches('.virtual-list:focus-visible'));
  const form = (
    <div className="unlock">
      <form
        className="unlock"
        onSubmit={(event) => {
          event.preventDefault();
          unlock.run();
        }}
      >
        <PasswordField
          label="Lock password"
          autoFocus={takeFocus}
          value={password}
          onChange={setPassword}
          error={unlock.error?.message}
        />
        <Button type="submit" variant="primary" disabled={password === ''} busy={unlock.busy}>
          Open
        </Button>
      </form>
      <DialogButton label="I lost the password…" variant="ghost">
        {(close) => (
          <WipeDialog wipe={() => WipeLockedAgent(path)} onClose={close}>
            Nothing opens a local lock but its password, not even your phrase. All that is left is to start again
            without the keys.
          </WipeDialog>
        )}
      </DialogButton>
    </div>
  );
  return (
    <EmptyState icon={Lock} title="This agent has a local lock" actions={form}>
      It asks for its password every time you open it.
    </EmptyState>
  );
}
