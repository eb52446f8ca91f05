import type { fleet } from '@wails/go/models';
import { advise } from '../common/cures';
import { asSentence } from '../common/errors';
import { count } from '../common/format';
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
import { byAgent, type AgentOutcome } from './byAgent';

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

export function UnreachedList({ agents }: { agents: fleet.Unreached[] }) {
  return (
    <LongList items={agents}>
      {(agent) => (
        <Row
          title={<Untrusted text={agent.name} />}
          description={
            <>
              <Path path={agent.path} /> · <Untrusted text={agent.reason} />
            </>
          }
        />
      )}
    </LongList>
  );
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
  outcome: fleet.Outcome & { unreached?: fleet.Unreached[] };
  /** Set after a leak, when the secrets in agents that were not reached are exposed too. */
  leaked?: boolean;
  /** What happens to the agents that were not reached. */
  meanwhile?: string;
  /** Said after the number of agents. */
  next?: string;
  onClose: () => void;
}

/** The end of one change to many agents. */
export function OutcomeDialog({ title, outcome, leaked, meanwhile, next = '', onClose }: OutcomeDialogProps) {
  const { agents, others } = byAgent(outcome, leaked ?? false);
  const exposed = agents.filter(({ secrets }) => secrets.length > 0);
  const checklist = exposed.map(({ name, secrets }) => escapeInvisible(`${name}: ${secrets.join(', ')}`)).join('\n');
  const unreached = agents.filter((agent) => agent.unreached);
  return (
    <MessageDialog title={title} description={`${count(outcome.updated.length, 'agent')} updated. ${next}`} onClose={onClose}>
      {exposed.length > 0 && (
        <Notice tone="warning" title="Change these secrets at their providers" action={<CopyButton label="Copy the list" copy={checklist} />}>
          Whoever had access before may have kept them. This list is shown only once, so copy it.
        </Notice>
      )}
      <AgentList agents={agents.filter((agent) => !agent.unreached)} />
      {unreached.length > 0 && (
        <Section
          title="Not reached yet"
          description={meanwhile ?? 'The replaced phrase is kept, so each follows when it is next opened.'}
        >
          <AgentList agents={unreached} />
        </Section>
      )}
      <Problems title="Left as they were" problems={others} />
    </MessageDialog>
  );
}
