import { CancelJob } from '@wails/go/app/JobsService';
import { MergeCopy, PreviewMerge } from '@wails/go/app/MergeService';
import type { app, copies } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { parseError } from '../../common/errors';
import { count, fileName } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import { ErrorNotice, escapeInvisible, FormDialog, Heading, JobProgress, Notice, SelectField, Untrusted } from '../../components';
import { useReport } from '../../reports/Reports';
import { changeInWords } from './changeInWords';
import { Conflicts, type Choices } from './Conflicts';
import { passwordKinds, PasswordStep } from './PasswordStep';

interface MergeDialogProps {
  /** All copies that may be chosen. */
  paths: string[];
  into: string;
  from: string;
  onClose: () => void;
}

type Pair = Omit<app.MergeRequest, 'choices'>;

export function MergeDialog({ paths, into, from, onClose }: MergeDialogProps) {
  const tell = useReport();
  const [pair, setPair] = useState<Pair>({ path: into, other: from, lock_passwords: [], passphrases: [] });
  const [choices, setChoices] = useState<Choices>({});
  const [typed, setTyped] = useState('');
  const { data: preview, error, reload } = useAsync(useCallback(() => PreviewMerge({ ...pair, choices: {} }), [pair]));

  const namesDiffer = new Set(paths.map(fileName)).size === paths.length;
  const nameOf = (path: string) => (namesDiffer ? fileName(path) : path);
  const options = paths.map((path) => [path, nameOf(path)] as const);
  function choosePair(path: string, other: string) {
    setPair({ ...pair, path, other });
    setChoices({});
  }

  const needed = passwordKinds[error?.code ?? ''];
  async function open(field: 'lock_passwords' | 'passphrases') {
    const next = { ...pair, [field]: [...pair[field], typed] };
    // A wrong one is shown here and not kept. Any other failure is the next preview's to show.
    await PreviewMerge({ ...next, choices: {} }).catch((thrown: unknown) => {
      if (parseError(thrown).code === 'wrong_password') throw thrown;
    });
    setTyped('');
    setPair(next);
  }

  async function merge() {
    const result = await MergeCopy({ ...pair, choices }).catch((thrown: unknown) => {
      reload(); // a copy may have changed since it was shown
      throw thrown;
    });
    onClose();
    tell(`Merged into ${escapeInvisible(fileName(pair.path))}`, result);
  }

  function cancel() {
    if (!preview && !error) void CancelJob('merge'); // comparing holds the agent, and the screen behind would wait for it
    onClose();
  }

  const settled = preview?.conflicts.every(({ id = '' }) => choices[id]) ?? false;
  return (
    <FormDialog
      size="large"
      title="Merge two copies"
      description="One gets the keys, settings and history of both. The other stays as it is."
      submitLabel={needed ? 'Continue' : 'Merge'}
      ready={needed ? typed !== '' : settled}
      onSubmit={() => (needed ? open(needed.field) : merge())}
      onClose={cancel}
      progress={<JobProgress job="merge" label={needed ? 'Comparing' : 'Merging'} />}
    >
      <div className="merge-sides">
        <SelectField
          label="Merge into"
          value={pair.path}
          options={options}
          onChange={(path) => choosePair(path, path === pair.other ? pair.path : pair.other)}
        />
        <SelectField
          label="Take from"
          value={pair.other}
          options={options}
          onChange={(other) => choosePair(other === pair.path ? pair.other : pair.path, other)}
        />
      </div>
      {!preview && !error && <JobProgress job="merge" label="Comparing" stoppable={false} />}
      {error && needed && <PasswordStep key={error.message} error={error} label={needed.label} value={typed} onChange={setTyped} />}
      {!needed && <ErrorNotice error={error} />}
      {preview && (
        <>
          <Conflicts
            conflicts={preview.conflicts}
            choices={choices}
            onChoose={(id, side) => setChoices({ ...choices, [id]: side })}
            names={{ ours: nameOf(pair.path), theirs: nameOf(pair.other) }}
          />
          <Changes preview={preview} into={nameOf(pair.path)} from={nameOf(pair.other)} />
        </>
      )}
    </FormDialog>
  );
}

const mostListed = 200;

function Changes({ preview: { changes, conflicts, notes }, into, from }: { preview: copies.Result; into: string; from: string }) {
  if (changes.length + conflicts.length + notes.length === 0) {
    return (
      <Notice tone="success" title="Nothing is missing">
        <Untrusted text={`The work of ${from} is in ${into} already. You can delete that copy if you no longer use it.`} />
      </Notice>
    );
  }
  const lines = changes.slice(0, mostListed).map(changeInWords);
  return (
    <section className="merge-changes">
      {changes.length > 0 && <Heading>{conflicts.length > 0 ? 'What else is merged' : 'What is merged'}</Heading>}
      <ul>
        {[...lines.map((text) => text.charAt(0).toUpperCase() + text.slice(1)), ...notes].map((line, index) => (
          <li key={index}>
            <Untrusted text={line} />
          </li>
        ))}
        {changes.length > mostListed && <li>And {count(changes.length - mostListed, 'more change')}</li>}
      </ul>
    </section>
  );
}
