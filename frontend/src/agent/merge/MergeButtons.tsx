import { ChooseOtherCopy } from '@wails/go/app/ChoosersService';
import { useState, type ComponentProps } from 'react';
import { fileName } from '../../common/format';
import { loadedLater } from '../../common/loadedLater';
import { useAction } from '../../common/useAction';
import { Button, DialogButton, useToast } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import './Merge.css';

const MergeDialog = loadedLater(async () => (await import('./MergeDialog')).MergeDialog);

/** The paths of the other listed files that have this one's identity. */
export function useTwins(path: string | undefined): string[] {
  const { agents } = useWorkspace().overview;
  const own = agents.find((entry) => entry.path === path);
  return own?.duplicate ? agents.filter((entry) => entry.did === own.did && entry.path !== path).map((entry) => entry.path) : [];
}

interface MergeTwinsProps extends Pick<ComponentProps<typeof Button>, 'size'> {
  path: string;
  twins: string[];
}

export function MergeTwins({ path, twins, size = 'small' }: MergeTwinsProps) {
  // A sync tool names its conflicted copy by adding to the original's name, so the shortest name is the one to keep.
  const paths = [path, ...twins].sort((a, b) => fileName(a).length - fileName(b).length);
  const [into = path, next = path] = paths;
  return (
    <DialogButton label="Merge…" size={size}>
      {(close) => <MergeDialog paths={paths} into={into} from={into === path ? next : path} onClose={close} />}
    </DialogButton>
  );
}

export function MergeChosen({ path }: { path: string }) {
  const [other, setOther] = useState('');
  const choose = useAction(async () => setOther(await ChooseOtherCopy()), useToast().error);
  return (
    <>
      <Button size="small" busy={choose.busy} onClick={() => choose.run()}>
        Merge a copy…
      </Button>
      {other !== '' && <MergeDialog paths={[...new Set([path, other])]} into={path} from={other} onClose={() => setOther('')} />}
    </>
  );
}
