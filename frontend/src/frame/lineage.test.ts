import type { fleet } from '@wails/go/models';
import { expect, test } from 'vitest';
import { arrange, byName } from './lineage';

const agent = (name: string, parent_path?: string, in_cycle = false) =>
  ({ name, path: name, parent_path, in_cycle }) as fleet.Entry;
const drawn = (agents: fleet.Entry[], search = '') =>
  arrange(byName(agents), search).map(({ agent: { name }, place, depth }) => '-'.repeat(depth) + name + (place ? ` in ${place}` : ''));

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

test('namesakes keep their name, and are told apart by their files or else their folders', () => {
  const paths = ['/x/gift.adf', '/home/old/x/a.adf', '/work/a.adf', '/home/x/a.adf'];
  const namesakes = paths.map((path) => ({ ...agent('Scout'), path }));
  expect(drawn([...namesakes, agent('Other')])).toEqual([
    'Other',
    'Scout in gift.adf',
    'Scout in home/x/a.adf',
    'Scout in old/x/a.adf',
    'Scout in work/a.adf',
  ]);
  expect(drawn(namesakes, 'work')).toEqual(['Scout in work/a.adf']);
});

test.each(['cafe', 'CAFÉ', 'cafe\u0301 '])('a search for %s minds neither capitals nor accents', (typed) => {
  expect(drawn([agent('Café scout'), agent('Cafeteria'), agent('Calf')], typed)).toEqual(['Café scout', 'Cafeteria']);
});
