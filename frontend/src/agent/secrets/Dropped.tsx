import { DiscardLockedSecrets, RestoreDroppedSecrets } from '@wails/go/app/SecretsService';
import { useState } from 'react';
import { Card, DialogButton, Names, Notice, PasswordField, Row } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

export function Dropped({ path, names }: { path: string; names: string[] }) {
  const restore = (
    <DialogButton label="Restore…">{(close) => <RestoreDropped path={path} onClose={close} />}</DialogButton>
  );
  return (
    <Notice title="Secrets that were set aside" action={restore}>
      No key of yours opened them. They are kept on this computer, still sealed.
      <Names names={names} />
    </Notice>
  );
}

function RestoreDropped({ path, onClose }: { path: string; onClose: () => void }) {
  const [password, setPassword] = useState('');
  return (
    <ChangeDialog
      title="Restore secrets"
      description="This works once you have imported the phrase that they were sealed with, or if you have their share password."
      submitLabel="Restore"
      change={() => RestoreDroppedSecrets(path, password)}
      done="Secrets restored"
      onClose={onClose}
    >
      <PasswordField label="Share password (optional)" value={password} onChange={setPassword} />
    </ChangeDialog>
  );
}

export function DiscardLocked({ path }: { path: string }) {
  return (
    <Card>
      <Row title="No password?" description="Set these secrets aside, so that you can add your own.">
        <DialogButton label="Set aside…">
          {(close) => (
            <ChangeDialog
              title="Set these secrets aside?"
              description="They leave the agent and stay on this computer, still sealed. The password can restore them later."
              submitLabel="Set aside"
              change={() => DiscardLockedSecrets(path)}
              done="Secrets set aside"
              onClose={close}
            />
          )}
        </DialogButton>
      </Row>
    </Card>
  );
}
