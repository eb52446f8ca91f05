import type { fleet } from '@wails/go/models';
import { advise } from '../common/cures';
import { asSentence } from '../common/errors';
import { count, grouped } from '../common/format';
import {
  CopyButton,
  escapeInvisible,
  LongList,
  MessageDialog,
  Names,
  Notice,
  Path,
  Row,
  Section,
  Untrusted,
} from '../components';
import { byAgent, type AgentOutcome, type AnyOutcome } from './byAgent';

export function Problems({ title, problems }: { title: string; problems: fleet.Problem[] }) {
  if (problems.length === 0) return null;
  return (
    <Section title={title}>
      <LongList items={problems}>
        {(problem) => (
          <Row
            title={<Path path={problem.path} />}
            description={<Untrusted text={`${asSentence(problem.message)} ${advise(problem).text}`} />}
          />
        )}
      </LongList>
    </Section>
  );
}

export function CopyChecklist({ secrets }: { secrets: { path: string; name: string; secret?: string }[] }) {
  const lines = secrets.map(({ path, name, secret }) => escapeInvisible(`${path || name}: ${secret ?? ''}`));
  return <CopyButton label="Copy the list" copy={lines.join('\n')} />;
}

function AgentList({ agents }: { agents: AgentOutcome[] }) {
  return (
    <LongList items={agents}>
      {({ path, name, secrets, sentences }) => (
        <Row
          title={<Untrusted text={name} />}
          description={
            <>
              <Path path={path} />
              {sentences.length > 0 && <Untrusted text={` · ${sentences.join(' ')}`} />}
              {secrets.length > 0 && <Names names={secrets} />}
            </>
          }
        />
      )}
    </LongList>
  );
}

interface OutcomeDialogProps {
  title: string;
  outcome: AnyOutcome;
  /** What happens to the agents that were not reached. */
  meanwhile?: string;
  /** Said after the number of agents. */
  next?: string;
  onClose: () => void;
}

/** The end of one change to many agents. */
export function OutcomeDialog({ title, outcome, meanwhile, next = '', onClose }: OutcomeDialogProps) {
  const { agents, others } = byAgent(outcome);
  const exposed = agents.filter(({ secrets }) => secrets.length > 0);
  const toChange = exposed.flatMap(({ path, name, secrets }) => secrets.map((secret) => ({ path, name, secret })));
  const unreached = agents.filter((agent) => agent.unreached);
  const missed = outcome.unreached ? unreached.length + others.length : 0;
  const unfinished = missed > 0 ? `Not finished: ${grouped(missed)} could not be reached. ` : '';
  return (
    <MessageDialog title={title} description={`${count(outcome.updated.length, 'agent')} updated. ${unfinished}${next}`} onClose={onClose}>
      {exposed.length > 0 && (
        <Notice tone="warning" title="Change these secrets at their providers" action={<CopyChecklist secrets={toChange} />}>
          Whoever had access before may have kept them. Health, in Settings, lists each until you change it.
        </Notice>
      )}
      <AgentList agents={agents.filter((agent) => !agent.unreached)} />
      {unreached.length > 0 && (
        <Section
          title="Not reached yet"
          description={meanwhile ?? 'These still open with the replaced phrase. It is kept, so each follows when it is next opened.'}
        >
          <AgentList agents={unreached} />
        </Section>
      )}
      <Problems title="Left as they were" problems={others} />
    </MessageDialog>
  );
}
