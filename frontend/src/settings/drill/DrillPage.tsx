import { RepairAgents, RunDrill } from '@wails/go/app/DrillService';
import type { fleet } from '@wails/go/models';
import { useState } from 'react';
import { count, grouped } from '../../common/format';
import { useAction } from '../../common/useAction';
import {
  Badge,
  Button,
  Card,
  ErrorNotice,
  Inline,
  JobProgress,
  LongList,
  Notice,
  Path,
  Row,
  Section,
  Stack,
  Untrusted,
  type Tone,
} from '../../components';
import { Problems } from '../../reports/Outcome';
import { OutOfReach } from '../../reports/OutOfReach';
import { PhraseField } from '../../restore/PhraseField';

// In the order in which they are listed.
const verdicts: { verdict: string; label: string; tone: Tone }[] = [
  { verdict: 'fails', label: 'Does not open', tone: 'danger' },
  { verdict: 'needs_password', label: 'Needs its password', tone: 'warning' },
  { verdict: 'not_yours', label: 'Not yours', tone: 'neutral' },
  { verdict: 'recovers', label: 'Recovers', tone: 'success' },
];

const repairable = (drill?: fleet.Drill) =>
  (drill?.agents ?? []).filter((agent) => agent.repairable).map(({ path }) => path);

export function DrillPage() {
  const [phrase, setPhrase] = useState('');
  const [result, setResult] = useState<fleet.Drill>();

  const drill = useAction(async (toRepair: string[]) => {
    const unrepaired = toRepair.length > 0 ? (await RepairAgents(toRepair)).problems : [];
    const next = await RunDrill(phrase);
    setResult({ ...next, problems: [...unrepaired, ...next.problems] });
    // The words stay only while they are needed: to correct a slip, to prove a repair, or to try an agent that is back.
    if (next.current && repairable(next).length + next.unchecked.length === 0) setPhrase('');
  });

  const toRepair = result?.current ? repairable(result) : [];
  const progress = drill.busy && <JobProgress job="drill" label="Trying your agents" />;
  if (!result) {
    return (
      <Section
        title="Would your paper bring everything back?"
        description="Type the words from your paper. Keyward tries them on every agent, and changes none."
      >
        <Card padded>
          <Stack>
            <PhraseField value={phrase} onChange={setPhrase} />
            <ErrorNotice error={drill.error} />
            {progress}
            <Inline>
              <Button variant="primary" disabled={phrase.trim() === ''} busy={drill.busy} onClick={() => drill.run([])}>
                Run the drill
              </Button>
            </Inline>
          </Stack>
        </Card>
      </Section>
    );
  }

  const rows = verdicts.flatMap((look) =>
    result.agents.filter(({ verdict }) => verdict === look.verdict).map((agent) => ({ ...agent, ...look })),
  );
  return (
    <>
      <Verdict drill={result} />
      <Inline>
        {toRepair.length > 0 && (
          <Button variant="primary" busy={drill.busy} onClick={() => drill.run(toRepair)}>
            Repair {count(toRepair.length, 'agent')}
          </Button>
        )}
        {result.current && result.unchecked.length > 0 && (
          <Button disabled={drill.busy} onClick={() => drill.run([])}>
            Try again
          </Button>
        )}
        <Button disabled={drill.busy} onClick={() => setResult(undefined)}>
          {result.current ? 'Start again' : 'Check the words'}
        </Button>
      </Inline>
      {progress}
      <ErrorNotice error={drill.error} />
      {result.unchecked.length > 0 && (
        <Section title="Not checked" description="Bring each back and try again, or dismiss one that is gone for good.">
          <OutOfReach files={result.unchecked} onDismissed={() => drill.run([])} />
        </Section>
      )}
      <Problems
        title="Files with a problem"
        problems={result.problems.filter(({ path }) => !result.unchecked.some((listed) => listed.path === path))}
      />
      {rows.length > 0 && (
        <Section title="Your agents">
          <LongList items={rows} first={20}>
            {({ name, path, reason, label, tone }) => (
              <Row
                title={<Untrusted text={name} />}
                description={reason ? <Untrusted text={reason} /> : <Path path={path} />}
              >
                <Badge tone={tone}>{label}</Badge>
              </Row>
            )}
          </LongList>
        </Section>
      )}
    </>
  );
}

function Verdict({ drill }: { drill: fleet.Drill }) {
  const having = (wanted: string) => drill.agents.filter(({ verdict }) => verdict === wanted).length;
  const yours = count(drill.agents.length - having('not_yours'), 'agent');
  const tally = `Your phrase alone recovers ${grouped(having('recovers'))} of ${yours}.`;
  if (!drill.current) {
    return (
      <Notice tone="danger" title="This is not your current phrase">
        The words are valid, but they belong to another identity. Compare them with “Show phrase” under Identity.
      </Notice>
    );
  }
  if (!drill.passed && having('fails') === 0) {
    return (
      <Notice tone="warning" title="Not everything could be checked">
        It is the right phrase, and recovers {count(having('recovers'), 'agent')}. Nothing is known of those below.
      </Notice>
    );
  }
  return (
    <Notice
      tone={drill.passed ? 'success' : 'danger'}
      title={drill.passed ? 'Your phrase works' : 'Some agents would not come back'}
    >
      {drill.agents.length > 0 ? tally : 'It is the right phrase. You have no agents to try it on yet.'}
    </Notice>
  );
}
