import { expect, test } from 'vitest';
import { parseError } from './errors';

const fromGo = (message: string) => new Error(JSON.stringify({ kind: 'locked', code: '', message, hint: '' }));

test('an error from Go becomes a sentence', () => {
  expect(parseError(fromGo('wrong password'))).toEqual({
    kind: 'locked',
    code: '',
    message: 'Wrong password.',
    hint: '',
  });
  expect(parseError(fromGo('notes.adf is locked')).message).toBe('notes.adf is locked.');
});

test.each([new TypeError('CANARY'), '{"message":"CANARY"}', null])('a raw error is never shown: %s', (thrown) => {
  expect(parseError(thrown).kind).toBe('failed');
  expect(parseError(thrown).message).not.toContain('CANARY');
});
