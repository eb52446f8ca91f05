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
  const { updated, problems, unreached = [] } = outcome;
  const exposed = [
    ...updated.map(({ name, change_upstream }) => ({ name, secrets: change_upstream })),
    ...(leaked ? unreached : []),
  ].filter(({ secrets }) => secrets.length > 0);
  const checklist = exposed.map(({ name, secrets }) => escapeInvisible(`${name}: ${secrets.join(', ')}`)).join('\n');
  const noted = updated.filter(({ notes }) => notes.length > 0);
  return (
    <MessageDialog title={title} description={`${count(updated.length, 'agent')} updated. ${next}`} onClose={onClose}>
      {exposed.length > 0 && (
        <>
          <Notice
            tone="warning"
            title="Change these secrets at their providers"
            action={<CopyButton label="Copy the list" copy={checklist} />}
          >
            Whoever had access before may have kept them. This list is shown only once, so copy it.
          </Notice>
          <LongList items={exposed}>
            {({ name, secrets }) => <Row title={<Untrusted text={name} />} description={<Names names={secrets} />} />}
          </LongList>
        </>
      )}
      {unreached.length > 0 && (
        <Section
          title="Not reached yet"
          description={meanwhile ?? 'The replaced phrase is kept, so each follows when it is next opened.'}
        >
          <UnreachedList agents={unreached} />
        </Section>
      )}
      <LongList items={noted} first={3}>
        {({ name, notes }) => (
          <Row title={<Untrusted text={name} />} description={<Untrusted text={notes.join(' ')} />} />
        )}
      </LongList>
      <Problems title="Left as they were" problems={problems} />
    </MessageDialog>
  );
}
