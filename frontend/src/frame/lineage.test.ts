import type { fleet } from '@wails/go/models';
import { expect, test } from 'vitest';
import { arrange } from './lineage';

const agent = (name: string, parent_path?: string, in_cycle = false) =>
  ({ name, path: name, parent_path, in_cycle }) as fleet.Entry;
const drawn = (agents: fleet.Entry[], search = '') =>
  arrange(agents, search).map(({ label, depth }) => '-'.repeat(depth) + label);

test('children follow their parents, in natural order', () => {
  const agents = [agent('kid 10', 'z'), agent('z'), agent('grandchild', 'kid 2'), agent('kid 2', 'z'), agent('a')];
  expect(drawn(agents)).toEqual(['a', 'z', '-kid 2', '--grandchild', '-kid 10']);
  expect(drawn(agents, ' KID')).toEqual(['kid 2', 'kid 10']);
});

test('orphans and cycles are listed', () => {
  expect(drawn([agent('a', 'b', true), agent('b', 'a', true), agent('c', 'a'), agent('d', 'gone')])).toEqual([
    'a',
    '-c',
    'b',
    'd',
  ]);
});

test('copies are told apart by their files', () => {
  const copies = ['/x/a.adf', '/x/a (conflicted copy).adf'].map((path) => ({ ...agent('Scout'), path }));
  expect(drawn(copies)).toEqual(['a', 'a (conflicted copy)']);
});
