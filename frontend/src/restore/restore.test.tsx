import { screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { FindStudio } from '@wails/go/app/FoldersService';
import { KeyStores } from '@wails/go/app/KeyStoreService';
import { ImportPhrase, PreviewImport, RecoveryWords, SuggestWords } from '@wails/go/app/RestoreService';
import { beforeEach, expect, test, vi } from 'vitest';
import { renderScreen } from '../testKit';
import { completions, wordCount } from './completion';
import { RestoreDialog } from './RestoreDialog';

vi.mock('@wails/go/app/FoldersService');
vi.mock('@wails/go/app/KeyStoreService');
vi.mock('@wails/go/app/RestoreService');
vi.mock('@wails/runtime/runtime');

const words = ['act', 'action', 'legal', 'legend', 'winner'];
const click = async (name: string) => user.click(await screen.findByText(name));

beforeEach(() => {
  vi.mocked(RecoveryWords).mockResolvedValue(words);
  vi.mocked(SuggestWords).mockResolvedValue([]);
  vi.mocked(FindStudio).mockRejectedValue(new Error());
  vi.mocked(KeyStores).mockResolvedValue([{ kind: 'file', warning: 'Anyone can read it.', needs: '' }]);
  vi.mocked(PreviewImport).mockResolvedValue({ owner_did: 'did:key:new', replaces: 'did:key:old', known: 3, opens: 0 });
  vi.mocked(ImportPhrase).mockResolvedValue({ owner_did: 'did:key:new', updated: [], unreached: [], problems: [] });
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
  expect(ImportPhrase).toHaveBeenCalledWith({ phrase: 'legal winner', key_store: '', set_aside_settings: false });
  expect(onRestored).toHaveBeenCalled();
});

test('leaving a lost key store needs another to be chosen', async () => {
  renderScreen(<RestoreDialog wayOut="choose-store" onClose={vi.fn()} />);
  await user.type(screen.getByLabelText('Recovery phrase'), 'legal');
  await click('Continue');
  await click('Replace my identity');
  expect(ImportPhrase).not.toHaveBeenCalled();
  await click('An unencrypted file');
  await click('Replace my identity');
  expect(ImportPhrase).toHaveBeenCalledWith(expect.objectContaining({ key_store: 'file' }));
});
