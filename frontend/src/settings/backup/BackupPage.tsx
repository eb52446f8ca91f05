import { BackUpNow, BackupStatus, SetDailyBackup } from '@wails/go/app/BackupService';
import { ChooseFolder } from '@wails/go/app/ChoosersService';
import type { backup } from '@wails/go/models';
import { Archive, ArchiveRestore } from 'lucide-react';
import { useState } from 'react';
import { count } from '../../common/format';
import { sameArguments, useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  Card,
  DialogButton,
  ErrorNotice,
  JobProgress,
  Notice,
  Path,
  Row,
  Section,
  SelectField,
  Switch,
  Untrusted,
  useToast,
} from '../../components';
import { Problems } from '../../reports/Outcome';
import { RestoreBackupDialog } from '../../restore/RestoreBackupDialog';

export function BackupPage() {
  const toast = useToast();
  const { data, error } = useLive(BackupStatus);
  const [made, setMade] = useState<backup.Made>();
  const backUp = useAction(async (folder: string) => {
    setMade(undefined);
    const result = await BackUpNow(folder);
    setMade(result);
    if (result.left_out.length === 0) toast.success(`Backed up ${count(result.agents, 'agent')}`);
  });
  const choose = useAction(async () => {
    const folder = await ChooseFolder();
    if (folder !== '') backUp.run(folder);
  }, toast.error);
  if (!data) return <ErrorNotice error={error} />;

  const { status, summary } = data;
  const running = backUp.busy || data.running;
  const intoDailyFolder = status.folder !== '' && !status.folder_away;
  // It is not one of the daily ones, so it pushes none of them out.
  const backUpNow = () => (intoDailyFolder ? backUp.run(status.folder) : choose.run());
  return (
    <>
      <Section title="Backup" description="One encrypted file with all your agents, settings and keys. Your phrase alone opens it.">
        {status.trouble && !running && !backUp.error && !made?.left_out.length && (
          <Notice tone="warning">
            <Untrusted text={status.trouble} />
          </Notice>
        )}
        <Card>
          <Row
            icon={Archive}
            title={summary}
            description={status.last_path ? <Path path={status.last_path} /> : 'Keep it on another disk, or in a synced folder.'}
          >
            <Button size="small" variant="primary" busy={running || choose.busy} onClick={backUpNow}>
              {intoDailyFolder ? 'Back up now' : 'Back up now…'}
            </Button>
          </Row>
          <Row icon={ArchiveRestore} title="Lost a file?" description="A restore writes over nothing.">
            <DialogButton label="Restore…" disabled={running}>
              {(close) => <RestoreBackupDialog suggested={status.folder_away ? '' : status.last_path} onClose={close} />}
            </DialogButton>
          </Row>
        </Card>
        {running && <JobProgress job="backup" label="Backing up" />}
        <ErrorNotice error={backUp.error} />
        {made?.notes.map((note) => (
          <Notice key={note} tone="warning">
            <Untrusted text={note} />
          </Notice>
        ))}
      </Section>
      <Problems title="Left out of this backup" problems={made?.left_out ?? []} />
      <Daily status={status} onNewFolder={() => backUp.run('')} />
    </>
  );
}

const usualCounts = [3, 7, 14, 30, 90];

function Daily({ status, onNewFolder }: { status: backup.Status; onNewFolder: () => void }) {
  const { folder, folder_away, keep } = status;
  const toast = useToast();
  // Nothing waits behind a switching off, since it would name the folder and so switch them on again.
  const set = useAction(SetDailyBackup, toast.error, (last, next) => last[0] === '' || sameArguments(last, next));
  const choose = useAction(async () => {
    const chosen = await ChooseFolder();
    if (chosen === '') return;
    await SetDailyBackup(chosen, keep);
    onNewFolder();
  }, toast.error);
  const counts = [...new Set([...usualCounts, keep])].sort((a, b) => a - b);
  return (
    <Card>
      <Row title="Back up each day" description="Into a folder that you choose, while this window is open.">
        <Switch label="Back up each day" hideLabel checked={folder !== ''} onChange={(on) => (on ? choose.run() : set.run('', keep))} />
      </Row>
      {folder !== '' && (
        <>
          <Row title="Folder" description={<Path path={folder} />}>
            {folder_away && <Badge tone="warning">Away</Badge>}
            <Button size="small" busy={choose.busy} onClick={() => choose.run()}>
              Change…
            </Button>
          </Row>
          <Row title="Keep" description="The oldest is deleted once a new one is whole.">
            <SelectField
              label="Backups to keep"
              hideLabel
              value={String(keep)}
              onChange={(value) => set.run(folder, Number(value))}
              options={counts.map((number) => [String(number), count(number, 'backup')])}
            />
          </Row>
        </>
      )}
    </Card>
  );
}
