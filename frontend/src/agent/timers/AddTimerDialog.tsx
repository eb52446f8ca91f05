import { AddTimer, PreviewTimer } from '@wails/go/app/TimersService';
import type { timers } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useAsync } from '../../common/useAsync';
import { Checkbox, SelectField, Stack, TextArea, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import './Timers.css';

const kinds = {
  at: { choice: 'Once, at a time', label: 'Time', example: 'tomorrow 9:00', hint: 'Such as 17:30, Friday 9am or 24 Dec 18:00.' },
  in: { choice: 'Once, after a delay', label: 'Delay', example: '20 minutes', hint: 'Such as 20 minutes, 1h30m or 2 days.' },
  every: { choice: 'At an interval', label: 'Interval', example: '2 hours', hint: 'Such as 10 minutes, 2 hours or 1 week.' },
  cron: {
    choice: 'At set times (cron)',
    label: 'Cron expression',
    example: '0 9 * * 1-5',
    hint: 'Minute, hour, day, month and weekday: 0 9 * * 1-5 is every weekday at 09:00.',
  },
};
type Kind = keyof typeof kinds;

const blank: timers.Typed = {
  at: '', in: '', every: '', cron: '', until: '', runs: 0, note: '', code: '', also_wake: false, locked: false,
};

export function AddTimerDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [kind, setKind] = useState<Kind>('at');
  const [typed, setTyped] = useState(blank);
  const [runs, setRuns] = useState('');
  const edit = (change: Partial<timers.Typed>) => setTyped({ ...typed, ...change });

  const repeats = kind === 'every' || kind === 'cron';
  const when = typed[kind];
  const until = repeats ? typed.until : '';
  const badRuns = repeats && !/^\s*([1-9]\d{0,8})?\s*$/.test(runs);
  const limit = repeats && !badRuns ? Number(runs) : 0;
  const preview = useAsync(useCallback(() => PreviewTimer({ ...blank, [kind]: when, until, runs: limit }), [kind, when, until, limit]));
  const { note, code, also_wake, locked } = typed;

  return (
    <ChangeDialog
      title="Add a timer"
      description="It fires only while this window or a daemon is running."
      submitLabel="Add"
      ready={when.trim() !== '' && !badRuns}
      change={() => AddTimer(path, { ...blank, [kind]: when, until, runs: limit, note, code, also_wake, locked })}
      done="Timer added"
      onClose={onClose}
    >
      <SelectField
        label="When"
        value={kind}
        onChange={(chosen) => setKind(chosen as Kind)}
        options={Object.entries(kinds).map(([value, { choice }]) => [value, choice])}
      />
      <TextField
        autoFocus
        label={kinds[kind].label}
        mono={kind === 'cron'}
        placeholder={kinds[kind].example}
        value={when}
        onChange={(value) => edit({ [kind]: value })}
        hint={preview.data ?? kinds[kind].hint}
      />
      {repeats && (
        <div className="timer-ends">
          <TextField label="Until" placeholder="No end" value={typed.until} onChange={(value) => edit({ until: value })} />
          <TextField
            label="Times to fire"
            placeholder="No limit"
            value={runs}
            onChange={setRuns}
            error={badRuns && 'Give a whole number above 0.'}
          />
        </div>
      )}
      <TextArea
        label="Note"
        rows={2}
        value={note}
        onChange={(value) => edit({ note: value })}
        hint="The agent gets this when it wakes. Anyone who has the file can read it."
      />
      <details>
        <summary>More</summary>
        <Stack>
          <TextField
            label="Code to run"
            mono
            placeholder="lib/poll.ts:check"
            value={code}
            onChange={(value) => edit({ code: value })}
            hint="One of the agent’s files, and a function in it. It runs in place of the model."
          />
          {code.trim() !== '' && <Checkbox label="Also wake the model" checked={also_wake} onChange={(on) => edit({ also_wake: on })} />}
          <Checkbox label="Only I can remove it" checked={locked} onChange={(on) => edit({ locked: on })} />
        </Stack>
      </details>
    </ChangeDialog>
  );
}
