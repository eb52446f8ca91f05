import { RemoveSharePassword, SetSharePassword } from '@wails/go/app/SharingService';
import type { agent } from '@wails/go/models';
import { DialogButton, NewPasswordField, Notice, StudioWarning, useNewPassword } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { SetupSection } from '../setup/SetupSection';

export function SharePassword({ details }: { details: agent.Details }) {
  const on = details.share_password;
  const actions = (
    <>
      {on && (
        <DialogButton label="Remove…">
          {(close) => (
            <ChangeDialog
              title="Remove the share password?"
              description="The secrets in this file get a new key. Copies that you have already handed out still open with the password."
              submitLabel="Remove"
              change={() => RemoveSharePassword(details.path)}
              done="Share password removed"
              onClose={close}
            />
          )}
        </DialogButton>
      )}
      <DialogButton label={on ? 'Change…' : 'Set a password…'}>
        {(close) => <SetDialog details={details} onClose={close} />}
      </DialogButton>
    </>
  );
  const description = on ? 'On. It opens every secret in this file, also those you add later.' : 'Off. Sharing a copy does not need one.';
  return <SetupSection title="Share password" description={description} unused={!on} action={actions} />;
}

function SetDialog({ details, onClose }: { details: agent.Details; onClose: () => void }) {
  const password = useNewPassword();
  return (
    <ChangeDialog
      size="large"
      title={details.share_password ? 'Change the share password' : 'Set a share password'}
      description="Anyone with this file and the password can read its secrets. It never opens the agent’s signing key."
      submitLabel="Save"
      ready={password.allowed}
      change={() => SetSharePassword(details.path, password.value)}
      done="Share password saved"
      onClose={onClose}
    >
      <NewPasswordField label="Share password" password={password} />
      <StudioWarning password={password} />
      {!details.share_password && (
        <Notice>To hand the agent to someone, “Share a copy” is safer: it leaves this file as it is.</Notice>
      )}
    </ChangeDialog>
  );
}
