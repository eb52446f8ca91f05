import { ChangeLock, RemoveLock, SetLock } from '@wails/go/app/SecurityService';
import type { agent } from '@wails/go/models';
import { Lock as Locked, LockOpen } from 'lucide-react';
import {
  Card,
  DialogButton,
  Notice,
  RepeatedPasswordFields,
  Row,
  Section,
  StudioWarning,
  Untrusted,
  useRepeatedPassword,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';

export function Lock({ details }: { details: agent.Details }) {
  const { path, local_lock: locked, weak_lock: weak } = details;
  return (
    <Section title="Local lock">
      <Card>
        <Row
          icon={locked ? Locked : LockOpen}
          title={locked ? 'It has a local lock' : weak ? 'Its old password protects nothing' : 'No local lock'}
          description={
            locked
              ? 'Your phrase does not recover it.'
              : 'A local lock asks for a password on every open, even on this computer.'
          }
        >
          {(locked || weak) && (
            <DialogButton label="Remove lock…">
              {(close) => (
                <ChangeDialog
                  title="Remove the local lock?"
                  description="The agent will open without a password on this computer, and your phrase will recover it."
                  submitLabel="Remove lock"
                  change={() => RemoveLock(path)}
                  done="Local lock removed"
                  onClose={close}
                />
              )}
            </DialogButton>
          )}
          <DialogButton label={locked ? 'Change password…' : 'Set a local lock…'} disabled={details.credentials_locked}>
            {(close) => <LockDialog details={details} onClose={close} />}
          </DialogButton>
        </Row>
      </Card>
    </Section>
  );
}

export function LockDialog({ details, onClose }: { details: agent.Details; onClose: () => void }) {
  const password = useRepeatedPassword();
  const changing = details.local_lock;
  return (
    <ChangeDialog
      size="large"
      title={changing ? 'Change the lock password' : 'Set a local lock'}
      submitLabel={changing ? 'Change password' : 'Set lock'}
      ready={password.ready}
      change={() => (changing ? ChangeLock : SetLock)(details.path, password.value)}
      done={changing ? 'Lock password changed' : 'Local lock set'}
      onClose={onClose}
    >
      <Notice tone="warning" title="Your phrase will not recover this agent">
        If you lose this password, its keys and secrets are gone. <Untrusted text={details.new_key_costs.join(' ')} />
      </Notice>
      <RepeatedPasswordFields label="New lock password" password={password} />
      <StudioWarning password={password.first} />
    </ChangeDialog>
  );
}
