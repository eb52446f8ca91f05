import { RekeyAgent } from '@wails/go/app/SecurityService';
import { ChangeDialog } from '../ChangeDialog';

export function RekeyDialog({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <ChangeDialog
      title="Give this agent a new identity?"
      description={
        'It gets a new signing key and DID, and keeps its secrets and its children. ' +
        'Other agents will not know it until they learn the new DID, and their certificates no longer apply.'
      }
      submitLabel="Give it a new identity"
      change={() => RekeyAgent(path)}
      done="The agent has a new identity"
      onClose={onClose}
    />
  );
}
