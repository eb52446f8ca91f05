import { LockPrivate } from '@wails/go/app/PrivateService';
import type { agent } from '@wails/go/models';
import { LockKeyhole, LockKeyholeOpen } from 'lucide-react';
import { Badge, Button, DialogButton, Notice } from '../../components';
import { useChange } from '../useChange';
import { UnlockDialog } from './Unlock';
import { UnsealedNotice } from './UnsealedNotice';
import { AdoptDialog } from './WrapDialogs';

interface PrivacyProps {
  path: string;
  privacy: agent.Privacy;
}

export function PrivacyBadge({ privacy: { state } }: { privacy: agent.Privacy }) {
  if (state === 'off') return <Badge>Not private</Badge>;
  return state === 'locked' ? (
    <Badge tone="success" icon={LockKeyhole}>
      Private, locked
    </Badge>
  ) : (
    <Badge tone="info" icon={LockKeyholeOpen}>
      Private, unlocked
    </Badge>
  );
}

/** One button for both, so that it keeps the focus. */
export function LockButton({ path, privacy: { state }, onUnlock }: PrivacyProps & { onUnlock: () => void }) {
  const change = useChange();
  if (state === 'off') return null;
  const locked = state === 'locked';
  return (
    <Button
      icon={locked ? LockKeyholeOpen : LockKeyhole}
      busy={change.busy}
      onClick={locked ? onUnlock : () => change.run(LockPrivate, path)}
    >
      {locked ? 'Unlock…' : 'Lock'}
    </Button>
  );
}

export function PrivacyNotices({ path, privacy }: PrivacyProps) {
  const adopt = (
    <DialogButton label="Choose your own…">{(close) => <AdoptDialog path={path} onClose={close} />}</DialogButton>
  );
  const finish = (
    <DialogButton label="Finish…">{(close) => <UnlockDialog path={path} privacy={privacy} onClose={close} />}</DialogButton>
  );
  return (
    <>
      {privacy.inherited && (
        <Notice tone="warning" title="It is still under the passphrase it came with" action={adopt}>
          It does not run until it has one that only you know.
        </Notice>
      )}
      {privacy.converting && (
        <Notice tone="warning" title="A change to its encryption is unfinished" action={finish}>
          Nothing is lost, but part of its content is still as it was before.
        </Notice>
      )}
      {privacy.state !== 'off' && !privacy.converting && <UnsealedNotice path={path} privacy={privacy} />}
    </>
  );
}
