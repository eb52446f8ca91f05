import { screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { FindStudio } from '@wails/go/app/FoldersService';
import { KeyStores } from '@wails/go/app/KeyStoreService';
import { RatePassword } from '@wails/go/app/PasswordsService';
import { ImportPhrase, PlanRestore, PreviewImport, RecoveryWords, SuggestWords } from '@wails/go/app/RestoreService';
import { beforeEach, expect, test, vi } from 'vitest';
import { usualStore } from '../keystore/KeyStoreDialog';
import { renderScreen } from '../testKit';
import { completions, wordCount } from './completion';
import { RestoreDialog } from './RestoreDialog';

vi.mock('@wails/go/app/FoldersService');
vi.mock('@wails/go/app/KeyStoreService');
vi.mock('@wails/go/app/PasswordsService');
vi.mock('@wails/go/app/RestoreService');
vi.mock('@wails/runtime/runtime');

const words = ['act', 'action', 'legal', 'legend', 'winner'];
const click = async (name: string) => user.click(await screen.findByText(name));

beforeEach(() => {
  vi.mocked(RecoveryWords).mockResolvedValue(words);
  vi.mocked(SuggestWords).mockResolvedValue([]);
  vi.mocked(FindStudio).mockRejectedValue(new Error());
  vi.mocked(KeyStores).mockResolvedValue([{ kind: 'file', warning: 'Anyone can read it.', needs: '', asks_password: false }]);
  vi.mocked(PlanRestore).mockResolvedValue({ left_behind: [], needs_store: false });
  vi.mocked(RatePassword).mockRejectedValue(new Error());
  vi.mocked(PreviewImport).mockResolvedValue({ owner_did: 'did:key:new', replaces: 'did:key:old', known: 3, opens: 0 });
  vi.mocked(ImportPhrase).mockResolvedValue({ owner_did: 'did:key:new', updated: [], unreached: [], problems: [], exposed: [] });
});

test.each([
  ['1. winner, 2. LEG', ['legal', 'legend']],
  ['act', ['act', 'action']],
  ['legal', []],
  ['leg ', []],
  ['', []],
])('%j completes to %j', (typed, expected) => {
  expect(completions(typed, words)).toEqual(expected);
});

test('numbers are not counted as words', () => {
  expect(wordCount('1.legal\r\n2 winner\u00a0thank')).toBe(3);
});

test('nothing is imported before the DID and what it opens have been shown', async () => {
  const onRestored = vi.fn();
  renderScreen(<RestoreDialog onClose={vi.fn()} onRestored={onRestored} />);
  const field = screen.getByLabelText('Recovery phrase');
  expect(field.getAttribute('spellcheck')).toBe('false');
  await user.type(field, 'lega{Tab}winner');
  await click('Continue');
  await screen.findByText('0 of 3 agents');
  screen.getByText('It opens none of the agents here');
  expect(ImportPhrase).not.toHaveBeenCalled();

  await click('Replace my identity');
  expect(ImportPhrase).toHaveBeenCalledWith({
    phrase: 'legal winner',
    key_store: usualStore,
    leave_phrases: false,
    set_aside_settings: false,
  });
  expect(onRestored).toHaveBeenCalled();
});

test('leaving a lost key store names what stays in it, and needs another to be chosen', async () => {
  const left = { role: 'phrase', of: 'did:key:old', text: '', key_store: 'keychain', key_store_text: 'the system keychain' };
  vi.mocked(PlanRestore).mockResolvedValue({ left_behind: [left], needs_store: false });
  renderScreen(<RestoreDialog wayOut="choose-store" onClose={vi.fn()} />);
  await user.type(screen.getByLabelText('Recovery phrase'), 'legal');
  await click('Continue');
  await screen.findByText('An earlier phrase');
  await click('Choose a key store');
  await click('Replace my identity');
  expect(ImportPhrase).not.toHaveBeenCalled();
  await click('An unencrypted file');
  await click('Replace my identity');
  expect(ImportPhrase).toHaveBeenCalledWith(expect.objectContaining({ key_store: { kind: 'file', password: '' }, leave_phrases: true }));
});

test('a key store that refuses the keys leads to the choice of another', async () => {
  const locked = { kind: 'locked', code: 'key_store_locked', message: 'the system keychain is locked', hint: '' };
  vi.mocked(ImportPhrase).mockRejectedValueOnce(new Error(JSON.stringify(locked)));
  renderScreen(<RestoreDialog onClose={vi.fn()} />);
  await user.type(screen.getByLabelText('Recovery phrase'), 'legal');
  await click('Continue');
  await click('Replace my identity');
  await screen.findByText('The system keychain is locked.');
  await click('Choose a key store');
  await screen.findByText('An unencrypted file');
});
