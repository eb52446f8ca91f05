import type { fleet } from '@wails/go/models';
import { fileName } from '../common/format';

export interface Line {
  agent: fleet.Entry;
  depth: number;
}

const collator = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

/** The sidebar's rows: children under their parents, or a flat list of what a search finds. */
export function arrange(agents: readonly fleet.Entry[], search: string): Line[] {
  const sorted = agents.toSorted((a, b) => collator.compare(a.name, b.name));
  const wanted = search.trim().toLowerCase();
  if (wanted !== '') {
    const found = ({ name, path, did }: fleet.Entry) =>
      name.toLowerCase().includes(wanted) || fileName(path).toLowerCase().includes(wanted) || did === search.trim();
    return sorted.filter(found).map((agent) => ({ agent, depth: 0 }));
  }

  const paths = new Set(agents.map(({ path }) => path));
  const children = new Map<string, fleet.Entry[]>();
  for (const agent of sorted) {
    // Each member of a cycle stands as a root, or none of them would be reached.
    const parent = agent.parent_path && paths.has(agent.parent_path) && !agent.in_cycle ? agent.parent_path : '';
    const siblings = children.get(parent) ?? [];
    siblings.push(agent);
    children.set(parent, siblings);
  }

  const below = (parent: string, depth: number) => (children.get(parent) ?? []).map((agent) => ({ agent, depth })).reverse();
  const lines: Line[] = [];
  const pending = below('', 0);
  for (let line = pending.pop(); line; line = pending.pop()) {
    lines.push(line);
    pending.push(...below(line.agent.path, line.depth + 1));
  }
  return lines;
}
