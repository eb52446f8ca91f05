import type { fleet } from '@wails/go/models';
import { fileName } from '../common/format';

export interface Line {
  agent: fleet.Entry;
  label: string;
  depth: number;
}

const collator = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

/** Agents that share a name, as copies do, go by their files' names. */
function labelled(agents: readonly fleet.Entry[]): Line[] {
  const uses = new Map<string, number>();
  for (const { name } of agents) uses.set(name, (uses.get(name) ?? 0) + 1);
  return agents.map((agent) => ({
    agent,
    label: uses.get(agent.name) === 1 ? agent.name : fileName(agent.path).replace(/\.adf$/i, ''),
    depth: 0,
  }));
}

/** The sidebar's rows: children under their parents, or a flat list of what a search finds. */
export function arrange(agents: readonly fleet.Entry[], search: string): Line[] {
  const sorted = labelled(agents).sort((a, b) => collator.compare(a.label, b.label));
  const wanted = search.trim().toLowerCase();
  if (wanted !== '') {
    const found = ({ agent: { name, path, did } }: Line) =>
      name.toLowerCase().includes(wanted) || fileName(path).toLowerCase().includes(wanted) || did === search.trim();
    return sorted.filter(found);
  }

  const paths = new Set(agents.map(({ path }) => path));
  const children = new Map<string, Line[]>();
  for (const line of sorted) {
    const { agent } = line;
    // Each member of a cycle stands as a root, or none of them would be reached.
    const parent = agent.parent_path && paths.has(agent.parent_path) && !agent.in_cycle ? agent.parent_path : '';
    const siblings = children.get(parent) ?? [];
    siblings.push(line);
    children.set(parent, siblings);
  }

  const below = (parent: string, depth: number) =>
    (children.get(parent) ?? []).map((line) => ({ ...line, depth })).reverse();
  const lines: Line[] = [];
  const pending = below('', 0);
  for (let line = pending.pop(); line; line = pending.pop()) {
    lines.push(line);
    pending.push(...below(line.agent.path, line.depth + 1));
  }
  return lines;
}
