import type { fleet } from '@wails/go/models';
import { fileName } from '../common/format';
import { folded, searchFor } from '../common/search';

export interface Line {
  agent: fleet.Entry;
  /** Set if another agent has its name: as much of the end of its path as tells them apart. */
  place?: string;
  depth: number;
}

const collator = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

/** A path's file, then that with one folder more each time. */
function endings(path: string): string[] {
  const parts = path.split(/[/\\]/);
  return parts.map((_, index) => parts.slice(-index - 1).join('/'));
}

/** The `place` of each agent that needs one, by path. */
export function placesOfNamesakes(agents: readonly fleet.Entry[]): Map<string, string | undefined> {
  const named = new Map<string, string[]>();
  for (const { name, path } of agents) {
    const key = folded(name).trim();
    const paths = named.get(key) ?? [];
    paths.push(path);
    named.set(key, paths);
  }
  const places = new Map<string, string | undefined>();
  // Most agents have no namesake, and the first paint waits for this.
  for (const paths of [...named.values()].filter(({ length }) => length > 1)) {
    const uses = new Map<string, number>();
    for (const ending of paths.flatMap(endings)) uses.set(ending, (uses.get(ending) ?? 0) + 1);
    const tells = (ending: string) => uses.get(ending) === 1;
    for (const path of paths) places.set(path, endings(path).find(tells));
  }
  return places;
}

/** Every agent by name. Sorting thousands takes too long to repeat for each letter of a search. */
export function byName(agents: readonly fleet.Entry[]): Line[] {
  const places = placesOfNamesakes(agents);
  return agents
    .map((agent) => ({ agent, place: places.get(agent.path), depth: 0 }))
    .sort((a, b) => collator.compare(a.agent.name, b.agent.name) || collator.compare(a.place ?? '', b.place ?? ''));
}

/** The sidebar's rows: children under their parents, or a flat list of what a search finds. */
export function arrange(sorted: readonly Line[], search: string): Line[] {
  if (search.trim() !== '') {
    const found = searchFor(search);
    return sorted.filter(({ agent: { name, path, did }, place }) => found(name) || found(place ?? fileName(path)) || did === search.trim());
  }

  const paths = new Set(sorted.map(({ agent }) => agent.path));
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
