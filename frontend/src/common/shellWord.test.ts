import { expect, test } from 'vitest';
import { oneProgram, shellWord } from './shellWord';

test.each([
  ['/home/me/shop.adf', '/home/me/shop.adf'],
  ['/home/me/my $(agent) #2.adf', "'/home/me/my $(agent) #2.adf'"],
  ["/home/me/it's.adf", String.raw`'/home/me/it'\''s.adf'`],
  [String.raw`C:\Agents\shop.adf`, String.raw`C:\Agents\shop.adf`],
  [String.raw`C:\My agents\it's $x’.adf`, String.raw`'C:\My agents\it''s $x’’.adf'`],
])('%s is one word of a command', (path, word) => {
  expect(shellWord(path)).toBe(word);
});

test.each([
  ['npm run build --mode=test', 'npm run build --mode=test'],
  ['npm install && npm test', "sh -c 'npm install && npm test'"],
  ['PORT=80 npm start', "sh -c 'PORT=80 npm start'"],
  ["echo $KEY | tr -d 'a'", String.raw`sh -c 'echo $KEY | tr -d '\''a'\'''`],
])('all of %s runs as one program', (typed, program) => {
  expect(oneProgram(typed)).toBe(program);
});
