import { CheckBackup, ChooseBackup, RestoreBackup, RestoreFolder } from '@wails/go/app/BackupService';
import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { SetUpNeedsStore } from '@wails/go/app/LaunchService';
import type { app, backup } from '@wails/go/models';
import { Archive, Folder } from 'lucide-react';
import { useState } from 'react';
import { parseError } from '../common/errors';
import { count, moment } from '../common/format';
import { useAction } from '../common/useAction';
import { Button, Card, ErrorNotice, FormDialog, JobProgress, LongList, MessageDialog, Notice, Path, Row, Untrusted } from '../components';
import { isStoreTrouble, KeyStoreDialog, usualStore } from '../keystore/KeyStoreDialog';
import { Problems } from '../reports/Outcome';
import { PhraseField } from './PhraseField';
import { StillAllowed } from './StillAllowed';

interface RestoreBackupDialogProps {
  /** Set where there is no identity yet. The phrase then becomes this computer's. */
  needsPhrase?: boolean;
  suggested?: string;
  onClose: () => void;
}

const holdings = ({ agents, workspaces }: backup.Contents) =>
  count(agents, 'agent') + (workspaces > 0 ? ` and ${count(workspaces, 'workspace')}` : '');

export function RestoreBackupDialog({ needsPhrase = false, suggested = '', onClose }: RestoreBackupDialogProps) {
  const [path, setPath] = useState(suggested);
  const [phrase, setPhrase] = useState('');
  const [folder, setFolder] = useState('');
  const [contents, setContents] = useState<backup.Contents>();
  const [store, setStore] = useState<'usual' | 'needed' | 'choosing'>('usual');
  const [shutOut, setShutOut] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<backup.Outcome>();
  const choosePath = useAction(async () => setPath((await ChooseBackup()) || path));
  const chooseFolder = useAction(async () => setFolder((await ChooseFolder()) || folder));

  async function check() {
    const checked = await CheckBackup({ path, phrase, folder, key_store: usualStore });
    setFolder(folder || (await RestoreFolder()));
    if (needsPhrase && (await SetUpNeedsStore())) setStore('needed');
    setShutOut([]);
    setContents(checked);
  }

  async function restore(key_store: app.StoreChoice) {
    try {
      setOutcome(await RestoreBackup({ path, phrase, folder, key_store, shut_out: shutOut }));
      setPhrase('');
    } catch (thrown) {
      if (needsPhrase && store === 'usual' && isStoreTrouble(parseError(thrown))) setStore('needed');
      throw thrown;
    }
  }

  if (outcome) return <Restored outcome={outcome} onClose={onClose} />;
  if (!contents) {
    return (
      <FormDialog
        key="file"
        chosen={path}
        title="Restore a backup"
        description="Keyward first checks that it is whole, and yours."
        submitLabel="Check it"
        ready={path !== '' && (!needsPhrase || phrase.trim() !== '')}
        progress={<JobProgress job="restore" label="Checking" unit="MB" />}
        onSubmit={check}
        onClose={onClose}
      >
        <Card>
          <Row icon={Archive} title="Backup" description={path ? <Path path={path} /> : 'Its name usually ends in .tar.age.'}>
            <Button size="small" busy={choosePath.busy} onClick={() => choosePath.run()}>
              Choose a file…
            </Button>
          </Row>
        </Card>
        {needsPhrase && <PhraseField value={phrase} onChange={setPhrase} />}
        <ErrorNotice error={choosePath.error} />
      </FormDialog>
    );
  }
  const progress = <JobProgress job="restore" label="Restoring" unit="MB" />;
  if (store === 'choosing') {
    return (
      <KeyStoreDialog
        title="Where should your keys be kept?"
        description="They open all your agents. You can move them later."
        submitLabel="Restore"
        progress={progress}
        onSubmit={restore}
        onBack={() => setStore('needed')}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      key="checked"
      title="This backup is whole, and yours"
      description="Nothing is written over. Settings and keys are added only where this computer has none."
      submitLabel={store === 'needed' ? 'Choose a key store' : 'Restore'}
      progress={progress}
      onSubmit={() => (store === 'needed' ? setStore('choosing') : restore(usualStore))}
      onBack={() => setContents(undefined)}
      onClose={onClose}
    >
      <Card>
        <Row icon={Archive} title={holdings(contents)} description={`Made on ${moment(contents.created_at)}`} />
        <Row icon={Folder} title="Restore into" description={<Path path={folder} />}>
          <Button size="small" busy={chooseFolder.busy} onClick={() => chooseFolder.run()}>
            Change…
          </Button>
        </Row>
      </Card>
      {contents.access && <StillAllowed access={contents.access} shutOut={shutOut} onChange={setShutOut} />}
      <Problems title="It was made without these" problems={contents.left_out} />
      <ErrorNotice error={chooseFolder.error} />
    </FormDialog>
  );
}

function Restored({ outcome, onClose }: { outcome: backup.Outcome; onClose: () => void }) {
  const unusual = [...outcome.agents, ...outcome.workspaces].filter((file) => file.renamed || file.already_there);
  return (
    <MessageDialog
      title={`Restored ${holdings(outcome.backup)}`}
      description={
        <>
          The agents are in <Path path={outcome.folder} />.
        </>
      }
      onClose={onClose}
    >
      {outcome.notes.length > 0 && (
        <Notice>
          {outcome.notes.map((note) => (
            <p key={note}>
              <Untrusted text={note} />
            </p>
          ))}
        </Notice>
      )}
      <LongList items={unusual} first={4}>
        {({ path, already_there }) => (
          <Row title={<Path path={path} />} description={already_there ? 'It was there already.' : 'Its place was taken, so it is here.'} />
        )}
      </LongList>
    </MessageDialog>
  );
}
