import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { CancelJob } from '@wails/go/app/JobsService';
import { PullAgent, PushAgent } from '@wails/go/app/PlacesService';
import type { deploy } from '@wails/go/models';
import { useEffect, useEffectEvent, useState } from 'react';
import { asSentence, parseError, type AppError } from '../../common/errors';
import { count } from '../../common/format';
import { useAction } from '../../common/useAction';
import { Button, Dialog, ErrorNotice, JobProgress, Notice, Path, TextField } from '../../components';
import { useReport } from '../../reports/Reports';
import { changeInWords } from '../merge/changeInWords';
import { Conflicts, type Choices } from '../merge/Conflicts';
import { passwordKinds, PasswordStep } from '../merge/PasswordStep';

export type Direction = 'Push' | 'Pull';

const job = 'transfer';

const directions = {
  Push: {
    run: PushAgent,
    title: 'Push to',
    doing: 'Pushing',
    done: 'Pushed',
    nothing: 'Nothing to push',
    about: 'The first push puts the whole agent there. Later ones bring your changes, and keep its mail and memory.',
  },
  Pull: {
    run: PullAgent,
    title: 'Pull from',
    doing: 'Pulling',
    done: 'Pulled',
    nothing: 'Nothing to pull',
    about: 'What the copy there has lived is merged into this one. That copy stays as it is.',
  },
};

/** A colon before any slash, and not after a drive letter. */
export const isOnAHost = (place: string) => /^[^/\\]{2,}:/.test(place.trim());

function summary({ created, changes }: deploy.Result): string[] {
  const named = 3;
  if (created) return ['The whole agent is there now.'];
  const more = changes.length > named ? [`And ${count(changes.length - named, 'more change')}.`] : [];
  return [...changes.slice(0, named).map((change) => asSentence(changeInWords(change))), ...more];
}

interface TransferDialogProps {
  path: string;
  direction: Direction;
  /** One that is known, for which the work starts at once. */
  place?: string;
  onClose: () => void;
}

export function TransferDialog({ path, direction, place: known, onClose }: TransferDialogProps) {
  const words = directions[direction];
  const tell = useReport();
  const [place, setPlace] = useState(known ?? '');
  const [program, setProgram] = useState('');
  const [conflicts, setConflicts] = useState<deploy.Result['conflicts']>([]);
  const [choices, setChoices] = useState<Choices>({});
  const [passwords, setPasswords] = useState({ lock_passwords: [] as string[], passphrases: [] as string[] });
  const [asking, setAsking] = useState<AppError>();
  const [typed, setTyped] = useState('');
  const needed = passwordKinds[asking?.code ?? ''];

  const transfer = useAction(async (anew: boolean) => {
    const given = needed ? { ...passwords, [needed.field]: [...passwords[needed.field], typed] } : passwords;
    const result = await words.run(path, { place, program: program.trim(), anew, choices, ...given }).catch((thrown: unknown) => {
      const failure = parseError(thrown);
      // The copy there may have a password of its own, so unlocking this one would not do.
      if (!passwordKinds[failure.code]) throw thrown;
      return failure;
    });
    setPasswords(given);
    setTyped('');
    setAsking('code' in result ? result : undefined);
    if ('code' in result) return;
    setConflicts(result.conflicts);
    if (result.conflicts.length > 0) return;
    onClose();
    const changed = result.created || result.changes.length > 0;
    tell(changed ? words.done : words.nothing, { ...result, notes: [...summary(result), ...result.notes] });
  });
  const browse = useAction(async () => setPlace((await ChooseFolder()) || place));
  const start = useEffectEvent(() => known && transfer.run(false));
  useEffect(() => void start(), []);

  const { busy, error } = transfer;
  const ready = place.trim() !== '' && (!needed || typed !== '') && conflicts.every(({ id = '' }) => choices[id]);
  const choosing = !known && !needed && conflicts.length === 0;
  const footer = (
    <>
      {choosing && (
        <Button variant="ghost" className="footer-start" disabled={busy} onClick={browse.run}>
          Choose a folder…
        </Button>
      )}
      {error?.code === 'gone' && <Button onClick={() => transfer.run(true)}>Send the whole agent</Button>}
      <Button disabled={busy} onClick={onClose}>
        Cancel
      </Button>
      <Button type="submit" variant="primary" disabled={!ready} busy={busy}>
        {known && error && !needed ? 'Try again' : direction}
      </Button>
    </>
  );
  return (
    <Dialog
      title={known ? <>{words.title} <Path path={known} /></> : `${words.title} a place`}
      description={known ? undefined : words.about}
      size={conflicts.length > 0 ? 'large' : 'medium'}
      footer={footer}
      onEdit={transfer.clearError}
      onSubmit={ready ? () => transfer.run(false) : undefined}
      onClose={busy ? () => void CancelJob(job) : onClose}
    >
      {choosing && (
        <TextField
          mono
          label="Place"
          placeholder="office:/srv/agents/"
          hint="A folder or a file on this computer, or host:path. Your own ssh config applies."
          value={place}
          onChange={setPlace}
          readOnly={busy}
        />
      )}
      {isOnAHost(place) && (choosing || error?.code === 'not_found') && (
        <details>
          <summary className="muted small">If Keyward is started in another way there</summary>
          <TextField mono label="Command" placeholder="sudo -n -u keyward keyward" value={program} onChange={setProgram} readOnly={busy} />
        </details>
      )}
      {asking && needed && <PasswordStep key={asking.message} error={asking} label={needed.label} value={typed} onChange={setTyped} />}
      <Conflicts
        conflicts={conflicts}
        choices={choices}
        onChoose={(id, side) => setChoices({ ...choices, [id]: side })}
        names={{ ours: 'This copy', theirs: 'The copy there' }}
      />
      {busy && <JobProgress job={job} label={words.doing} unit="percent" />}
      {error?.code === 'stopped' ? <Notice title="Stopped">{error.hint}</Notice> : <ErrorNotice error={error ?? browse.error} />}
    </Dialog>
  );
}
