import { AdoptStudio, FindStudio } from '@wails/go/app/FoldersService';
import type { fleet } from '@wails/go/models';
import { useState } from 'react';
import { toggled } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Button,
  Checkbox,
  DialogButton,
  FormDialog,
  LongList,
  Notice,
  Path,
  Section,
  useToast,
} from '../../components';
import { useWorkspace } from '../../frame/workspace';

/** Makes the offer once. The Folders page keeps it afterwards. */
export function StudioBanner() {
  const studio = useLive(FindStudio).data;
  const decline = useAction(() => AdoptStudio([], []), useToast().error);
  if (!studio || studio.offered || studio.folders.length + studio.daemons.length === 0) return null;
  const actions = (
    <>
      <Button size="small" variant="ghost" onClick={() => decline.run()}>
        No thanks
      </Button>
      <DialogButton label="Bring them in…">{(close) => <StudioDialog studio={studio} onClose={close} />}</DialogButton>
    </>
  );
  return (
    <div className="frame-notice">
      <Notice title="You have agents in ADF Studio" action={actions}>
        Keyward can list the same folders.
      </Notice>
    </div>
  );
}

export function StudioDialog({ studio, onClose }: { studio: fleet.Studio; onClose: () => void }) {
  const { identity, show, sweep } = useWorkspace();
  const [folders, setFolders] = useState(studio.folders);
  const [daemons, setDaemons] = useState<string[]>([]);
  async function adopt() {
    await AdoptStudio(folders, daemons);
    onClose();
    show({ screen: 'settings', page: 'folders' });
    sweep();
  }
  return (
    <FormDialog
      title="Bring in from ADF Studio"
      description="Both apps can go on using the same files."
      submitLabel="Bring in"
      ready={folders.length + daemons.length > 0}
      onSubmit={adopt}
      onClose={onClose}
    >
      {studio.owner_did !== '' && studio.owner_did !== identity.owner_did && (
        <Notice tone="warning" title="ADF Studio uses another identity">
          Its agents will look like a stranger’s until you import its phrase, in Settings under Identity.
        </Notice>
      )}
      <Section title="Folders to track">
        {studio.folders.length === 0 && <p className="muted">It tracks none that still exist.</p>}
        <LongList items={studio.folders}>
          {(folder) => (
            <Checkbox
              label={<Path path={folder} />}
              checked={folders.includes(folder)}
              onChange={(on) => setFolders(toggled(folders, folder, on))}
            />
          )}
        </LongList>
      </Section>
      {studio.daemons.length > 0 && (
        <Section
          title="Daemons to trust"
          description="A daemon runs agents on a server. One that you trust can read all their secrets."
        >
          <LongList items={studio.daemons}>
            {({ key, fingerprint }) => (
              <Checkbox
                label={<code>{fingerprint}</code>}
                checked={daemons.includes(key)}
                onChange={(on) => setDaemons(toggled(daemons, key, on))}
              />
            )}
          </LongList>
        </Section>
      )}
    </FormDialog>
  );
}
