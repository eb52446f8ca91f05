import type { fleet } from '@wails/go/models';
import { advise } from '../common/cures';
import { asSentence } from '../common/errors';

/** All that one change has to say of one agent. */
export interface AgentOutcome {
  path: string;
  name: string;
  /** Those to change at their providers. */
  secrets: string[];
  sentences: string[];
  unreached: boolean;
}

export type AnyOutcome = fleet.Outcome & Partial<Pick<fleet.Handover, 'unreached' | 'exposed'>>;

/** Lists each agent once: one that is private and locked, say, is both updated and not reached. Problems of other files are left over. */
export function byAgent({ updated, problems, unreached = [], exposed = [] }: AnyOutcome) {
  const agents = new Map<string, AgentOutcome>();
  function add(path: string, name: string, secrets: string[], sentences: string[], unreached: boolean) {
    const before = agents.get(path);
    agents.set(path, {
      ...{ path, name, unreached },
      secrets: [...new Set([...(before?.secrets ?? []), ...secrets])],
      sentences: [...sentences, ...(before?.sentences ?? [])],
    });
  }
  for (const { path, name, secret } of exposed) add(path, name, [secret], [], false);
  for (const { path, name, change_upstream, notes } of updated) add(path, name, change_upstream, notes, false);
  for (const { path, name, reason } of unreached) add(path, name, [], [reason], true);
  for (const problem of problems) agents.get(problem.path)?.sentences.push(asSentence(problem.message), advise(problem).text);
  return {
    agents: [...agents.values()].filter(({ secrets, sentences }) => secrets.length + sentences.length > 0),
    others: problems.filter(({ path }) => !agents.has(path)),
  };
}
