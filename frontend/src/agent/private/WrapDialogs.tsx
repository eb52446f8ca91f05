import { ChangeWraps } from '@wails/go/app/PrivateService';
import type { agent, app } from '@wails/go/models';
import { useState, type ReactNode } from 'react';
import { Checkbox, RepeatedPasswordFields, useRepeatedPassword } from '../../components';
import { ConversionDialog } from './ConversionDialog';
import { otherWaysIn } from './Unlock';

interface WrapDialogProps {
  path: string;
  title: ReactNode;
  description?: string;
  passphraseHint?: string;
  size?: 'medium' | 'large';
  submitLabel: string;
  done: string;
  request: app.WrapRequest;
  /** Set if a way in goes, which is when a new data key is on offer. */
  losesAWay?: boolean;
  ready?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

/** Adds, replaces or removes one way in. */
export function WrapDialog({ path, request, losesAWay, children, ...dialog }: WrapDialogProps) {
  const [newKey, setNewKey] = useState(true);
  return (
    <ConversionDialog {...dialog} change={(authority) => ChangeWraps(path, authority, { ...request, keep_key: !newKey })}>
      {children}
      {losesAWay && (
        <Checkbox
          label="Encrypt it again under a new data key"
          description="Otherwise the old way in, together with an old copy of the file, still opens this one."
          checked={newKey}
          onChange={setNewKey}
        />
      )}
    </ConversionDialog>
  );
}

interface PassphraseProps {
  path: string;
  privacy: agent.Privacy;
  onClose: () => void;
}

export function PassphraseDialog({ path, privacy, onClose }: PassphraseProps) {
  const fresh = useRepeatedPassword();
  return (
    <WrapDialog
      size="large"
      title="Change the passphrase"
      passphraseHint={otherWaysIn(privacy)}
      submitLabel="Change passphrase"
      done="Passphrase changed"
      request={{ passphrase: fresh.value }}
      losesAWay
      ready={fresh.ready}
      {...{ path, onClose }}
    >
      <RepeatedPasswordFields label="New passphrase" password={fresh} />
    </WrapDialog>
  );
}

export function EscrowDialog({ path, privacy, onClose }: PassphraseProps) {
  const escrow = useRepeatedPassword();
  return (
    <WrapDialog
      size="large"
      title={privacy.escrow ? 'Replace the escrow passphrase' : 'Add an escrow passphrase'}
      description="Whoever has it can read the agent, and set a new passphrase."
      submitLabel="Save"
      done="Escrow passphrase saved"
      request={{ escrow: escrow.value }}
      losesAWay={privacy.escrow}
      ready={escrow.ready}
      {...{ path, onClose }}
    >
      <RepeatedPasswordFields label="Escrow passphrase" password={escrow} />
    </WrapDialog>
  );
}

/** A claimed agent does not run under a key that its sender has. */
export function AdoptDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const fresh = useRepeatedPassword();
  return (
    <ConversionDialog
      size="large"
      title="Give it a passphrase of your own"
      description={
        'Its content is encrypted again under a new key, which only the new passphrase opens. ' +
        'If you lose that, the content is gone for good.'
      }
      passphraseLabel="The passphrase it came with"
      passphraseHint="For a shared copy, it is the share password."
      submitLabel="Set passphrase"
      ready={fresh.ready}
      change={(authority) => ChangeWraps(path, authority, { passphrase: fresh.value })}
      done="It is under your passphrase now"
      onClose={onClose}
    >
      <RepeatedPasswordFields label="New passphrase" password={fresh} />
    </ConversionDialog>
  );
}
