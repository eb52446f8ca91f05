import { ApproveInstructions } from '@wails/go/app/AgentService';
import { EnterSharePassword } from '@wails/go/app/SecretsService';
import type { agent, fleet } from '@wails/go/models';
import { useState } from 'react';
import { fileName } from '../common/format';
import { DialogButton, Names, Notice, PasswordField, TextBlock } from '../components';
import { ChangeDialog } from './ChangeDialog';
import { MergeTwins, useTwins } from './merge/MergeButtons';
import { LockDialog } from './security/Lock';
import { RekeyDialog } from './security/RekeyDialog';

/** What the owner should know of an agent, whichever tab is showing. */
export function Notices({ details, entry }: { details: agent.Details; entry?: fleet.Entry }) {
  const twins = useTwins(entry?.path);
  const enterPassword = (
    <DialogButton label="Enter password…">
      {(close) => <EnterPassword path={details.path} onClose={close} />}
    </DialogButton>
  );
  const setLock = (
    <DialogButton label="Set a local lock…">{(close) => <LockDialog details={details} onClose={close} />}</DialogButton>
  );
  const rekey = (
    <DialogButton label="Give this copy its own identity…" className="twin-rekey">
      {(close) => <RekeyDialog path={details.path} onClose={close} />}
    </DialogButton>
  );
  const readInstructions = (
    <DialogButton label="Read them…">{(close) => <Instructions details={details} onClose={close} />}</DialogButton>
  );
  return (
    <>
      {details.read_only && (
        <Notice title="This file is read-only">You can use its secrets and share a copy, but not change it.</Notice>
      )}
      {details.credentials_locked && (
        <Notice tone="warning" title="Its secrets need the share password" action={enterPassword}>
          They open with the share password from whoever sent you this agent.
        </Notice>
      )}
      {details.weak_lock && (
        <Notice tone="warning" title="Its old password protects nothing" action={setLock}>
          The keys in this file open without the whole-file password that ADF Studio set.
        </Notice>
      )}
      {twins.length > 0 && (
        <Notice tone="warning" title="Another file has the same identity" action={<MergeTwins path={details.path} twins={twins} />}>
          Each may hold keys or history that the other lacks, and other agents cannot tell them apart.
          <Names names={twins.map(fileName)} />
          {rekey}
        </Notice>
      )}
      {details.instructions_changed && <Notice title="Its instructions have changed" action={readInstructions} />}
    </>
  );
}

function EnterPassword({ path, onClose }: { path: string; onClose: () => void }) {
  const [password, setPassword] = useState('');
  return (
    <ChangeDialog
      title="Enter the share password"
      description="They are then sealed to your phrase, and the password stops working for this file."
      submitLabel="Open the secrets"
      ready={password !== ''}
      change={() => EnterSharePassword(path, password)}
      done="The secrets are now yours"
      onClose={onClose}
    >
      <PasswordField label="Share password" value={password} onChange={setPassword} />
    </ChangeDialog>
  );
}

function Instructions({ details, onClose }: { details: agent.Details; onClose: () => void }) {
  return (
    <ChangeDialog
      size="large"
      title="Its instructions now"
      submitLabel="Mark as read"
      change={() => ApproveInstructions(details.path)}
      done="Marked as read"
      onClose={onClose}
    >
      <TextBlock label="Instructions" text={details.instructions} />
    </ChangeDialog>
  );
}
