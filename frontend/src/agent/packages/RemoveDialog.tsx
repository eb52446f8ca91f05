import { PreviewPackageRemoval, RemovePackage } from '@wails/go/app/PackagesService';
import { useCallback } from 'react';
import { useAsync } from '../../common/useAsync';
import { ErrorNotice, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ChangeList } from './ChangeList';
import { editedAmong, useConsent } from './consent';
import { LostEdits } from './LostEdits';

export function RemoveDialog({ path, name, onClose }: { path: string; name: string; onClose: () => void }) {
  const { data: removal, error, reload } = useAsync(useCallback(() => PreviewPackageRemoval(path, name), [path, name]));
  const { consent, tick } = useConsent(removal?.token);
  const edited = editedAmong(removal?.changes ?? []);

  async function remove() {
    try {
      return await RemovePackage(path, name, consent);
    } catch (thrown) {
      reload();
      throw thrown;
    }
  }

  return (
    <ChangeDialog
      danger
      title={<Untrusted text={`Remove ${name}?`} />}
      description="Its files are deleted from the agent. Its publisher’s key stays pinned."
      submitLabel="Remove"
      ready={removal !== undefined && (edited.length === 0 || consent.overwrite_edits)}
      change={remove}
      done="Package removed"
      onClose={onClose}
    >
      <ErrorNotice error={error} />
      <LostEdits files={edited} label="Delete these files too" {...tick('overwrite_edits')} />
      <ChangeList name={name} changes={removal?.changes ?? []} />
    </ChangeDialog>
  );
}
