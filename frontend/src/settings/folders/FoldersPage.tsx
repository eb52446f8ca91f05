import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { FindStudio, TrackedFolders, TrackFolder, UntrackFolder } from '@wails/go/app/FoldersService';
import { Folder, FolderPlus } from 'lucide-react';
import { asSentence } from '../../common/errors';
import { count } from '../../common/format';
import { sameArguments, useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { useLive } from '../../common/useLive';
import {
  Button,
  Card,
  DialogButton,
  EmptyState,
  ErrorNotice,
  LongList,
  Path,
  Row,
  Section,
  Untrusted,
  useToast,
} from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { OwnAgentsDialog } from './OwnAgentsDialog';
import { StudioDialog } from './Studio';

export function FoldersPage() {
  const { overview, sweep } = useWorkspace();
  const toast = useToast();
  const folders = useLive(TrackedFolders);
  const studio = useAsync(FindStudio);
  const track = useAction(async () => {
    const folder = await ChooseFolder();
    if (folder === '') return;
    await TrackFolder(folder);
    sweep();
  }, toast.error);
  const untrack = useAction(async (folder: string) => {
    await UntrackFolder(folder);
    toast.success('No longer tracked', 'Its files are still where they were.');
  }, toast.error, sameArguments);

  function describe(folder: string) {
    const trouble = overview.health.flatMap(({ files }) => files).find(({ path }) => path === folder);
    if (trouble) return <Untrusted text={asSentence(trouble.detail)} />;
    return count(
      overview.agents.filter(({ path }) => path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length))).length,
      'agent',
    );
  }

  const waiting = overview.agents.filter(({ status }) => status === 'needs_review').length;
  const offer = studio.data;
  return (
    <>
      <Section
        title="Tracked folders"
        description="Keyward lists the agents in them, and changes none that you have not approved."
        action={
          <Button size="small" variant="primary" icon={FolderPlus} busy={track.busy} onClick={() => track.run()}>
            Track a folder…
          </Button>
        }
      >
        <ErrorNotice error={folders.error} />
        {folders.data?.length === 0 && (
          <Card>
            <EmptyState icon={Folder} title="No folders yet">
              Track the folder where you keep your agents. The list then follows what is in it.
            </EmptyState>
          </Card>
        )}
        <LongList items={folders.data ?? []} first={20}>
          {(folder) => (
            <Row icon={Folder} title={<Path path={folder} />} description={describe(folder)}>
              <Button size="small" onClick={() => untrack.run(folder)}>
                Stop tracking
              </Button>
            </Row>
          )}
        </LongList>
      </Section>
      <Section title="Bring agents in">
        <Card>
          <Row
            title="Your own agents"
            description={
              waiting > 0
                ? `${count(waiting, 'agent')} waiting. Accept those that are provably yours in one review.`
                : 'None is waiting for review.'
            }
          >
            <DialogButton label="Review all…" disabled={waiting === 0}>
              {(close) => <OwnAgentsDialog onClose={close} />}
            </DialogButton>
          </Row>
          {offer && (
            <Row title="ADF Studio" description="Use its folders and trusted daemons. Its settings are only read.">
              <DialogButton label="Choose…">{(close) => <StudioDialog studio={offer} onClose={close} />}</DialogButton>
            </Row>
          )}
        </Card>
        <ErrorNotice error={studio.error} />
      </Section>
    </>
  );
}
