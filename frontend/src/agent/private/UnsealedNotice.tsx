import { SetPrivateWorkspace, Unsealed } from '@wails/go/app/PrivateService';
import type { agent } from '@wails/go/models';
import { useCallback, useEffect } from 'react';
import { useAsync } from '../../common/useAsync';
import { DialogButton, Notice } from '../../components';
import { ConversionDialog } from './ConversionDialog';
import { otherWaysIn } from './Unlock';

/** Reports plain text in a private agent, and offers to seal it. */
export function UnsealedNotice({ path, privacy }: { path: string; privacy: agent.Privacy }) {
  const { data, reload } = useAsync(useCallback(() => Unsealed(path), [path]));
  // Looking reads the whole file, so it is not done at each change, but on coming back from another program.
  useEffect(() => {
    window.addEventListener('focus', reload);
    return () => window.removeEventListener('focus', reload);
  }, [reload]);
  // Once there is something, any change may have sealed it.
  const found = Boolean(data?.text);
  useEffect(() => {
    if (found) reload();
  }, [privacy, found, reload]);
  if (!data?.text) return null;

  const seal = (
    <DialogButton label="Seal it…">
      {(close) => (
        <ConversionDialog
          title="Seal it with the rest?"
          description={
            'It is encrypted like the rest. ' +
            'Plain text stays marked as unverified, since anyone with the file could have written it.'
          }
          passphraseHint={otherWaysIn(privacy)}
          submitLabel="Seal"
          change={(authority) => SetPrivateWorkspace(path, authority, privacy.workspace)}
          done="Sealed"
          onClose={close}
        />
      )}
    </DialogButton>
  );
  return (
    <Notice tone="warning" title="Some of its content needs sealing" action={seal}>
      {data.text}
    </Notice>
  );
}
