import { ListTimers, PauseTimers, RemoveTimer, ResumeTimers } from '@wails/go/app/TimersService';
import type { app, custody, timers } from '@wails/go/models';
import { AlarmClock, Code, Plus } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count, moment } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Badge, Button, ErrorNotice, LongList, Menu, Notice, Row, Untrusted, useToast } from '../../components';
import { useReport } from '../../reports/Reports';
import { ChangeDialog } from '../ChangeDialog';
import { SetupSection } from '../setup/SetupSection';
import { AddTimerDialog } from './AddTimerDialog';

export function TimersSection({ view: { details } }: { view: app.AgentView }) {
  const { path, read_only } = details;
  const { data: listing, error } = useLive(useCallback(() => ListTimers(path), [path]));
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<timers.Entry>();
  const tell = useReport();
  const change = useAction(async (done: string, make: () => Promise<custody.Report>) => tell(done, await make()), useToast().error);
  const active = listing?.timers.filter((timer) => !timer.expired) ?? [];
  const failures = listing?.failures ?? [];
  // One that has fired for the last time can still be removed while its wake is being tried again.
  const shown = listing?.timers.filter((timer) => !timer.expired || failures.some(({ subject }) => subject === `timer ${timer.id}`)) ?? [];
  const pauses = [
    { label: 'Pause all timers', onSelect: () => change.run('Timers paused', () => PauseTimers(path, false)) },
    { label: 'Pause on this computer only', onSelect: () => change.run('Timers paused here', () => PauseTimers(path, true)) },
  ];
  const actions = (
    <>
      {active.length > 0 && !listing?.held && !read_only && <Menu label="Pause timers" items={pauses} />}
      <Button size="small" icon={Plus} disabled={read_only} onClick={() => setAdding(true)}>
        Add a timer…
      </Button>
    </>
  );
  const resume = (
    <Button size="small" disabled={read_only} onClick={() => change.run('Timers resumed', () => ResumeTimers(path))}>
      Resume here
    </Button>
  );
  const unused = shown.length + failures.length === 0;
  const description = unused ? 'None. A timer wakes the agent on a schedule.' : 'They fire only while this window or a daemon is running.';
  return (
    <SetupSection title="Timers" description={description} unused={unused} action={actions}>
      <ErrorNotice error={error} />
      {active.length > 0 && listing?.held && (
        <Notice tone="warning" action={listing.resumable && resume}>
          <Untrusted text={listing.held} />
        </Notice>
      )}
      {failures.map((failure) => (
        <FailureNotice key={failure.subject} failure={failure} />
      ))}
      <LongList items={shown} first={20} keyOf={(timer) => String(timer.id)}>
        {(timer) => (
          <Row icon={timer.wakes ? AlarmClock : Code} title={<Untrusted text={timer.words} />} description={<About timer={timer} />}>
            {timer.locked && <Badge>Only you can remove it</Badge>}
            <Button size="small" aria-label={`Remove timer ${timer.id}`} disabled={read_only} onClick={() => setRemoving(timer)}>
              Remove…
            </Button>
          </Row>
        )}
      </LongList>
      {adding && <AddTimerDialog path={path} onClose={() => setAdding(false)} />}
      {removing && (
        <ChangeDialog
          danger
          title={`Remove timer ${removing.id}?`}
          description={<Untrusted text={`${removing.words}.`} />}
          submitLabel="Remove"
          change={() => RemoveTimer(path, removing.id)}
          done="Timer removed"
          onClose={() => setRemoving(undefined)}
        />
      )}
    </SetupSection>
  );
}

function About({ timer }: { timer: timers.Entry }) {
  const { id, next, runs, code, note, obstacle, expired } = timer;
  const facts = [
    `Timer ${id}`,
    expired && 'ended',
    next && `next on ${moment(next)}`,
    runs > 0 && `fired ${count(runs, 'time')}`,
    code && `runs ${code.slice(0, 200)}`,
  ];
  return (
    <>
      {note && (
        <div>
          <Untrusted text={`“${note.length > 300 ? `${note.slice(0, 300)}…` : note}”`} multiline />
        </div>
      )}
      <Untrusted text={facts.filter(Boolean).join(' · ')} />
      {obstacle && (
        <div>
          <strong>
            <Untrusted text={obstacle} />
          </strong>
        </div>
      )}
    </>
  );
}

function FailureNotice({ failure: { title, time, problem, retry } }: { failure: timers.Failure }) {
  return (
    <Notice tone={retry ? 'warning' : 'danger'} title={<Untrusted text={`${title} on ${moment(time)}`} />}>
      <Untrusted text={problem.charAt(0).toUpperCase() + problem.slice(1)} />
      {retry && <div>Keyward tries again on {moment(retry)}.</div>}
    </Notice>
  );
}
