import { expect, test } from 'vitest';
import { shellWord } from './shellWord';

test.each([
  ['/home/me/shop.adf', '/home/me/shop.adf'],
  ['/home/me/my $(agent) #2.adf', "'/home/me/my $(agent) #2.adf'"],
  ["/home/me/it's.adf", String.raw`'/home/me/it'\''s.adf'`],
  [String.raw`C:\Agents\shop.adf`, String.raw`C:\Agents\shop.adf`],
  [String.raw`C:\My agents\it's $x’.adf`, String.raw`'C:\My agents\it''s $x’’.adf'`],
])('%s is one word of a command', (path, word) => {
  expect(shellWord(path)).toBe(word);
});
