import { screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { PhraseQuestions, ConfirmPhrase, RevealPhrase } from '@wails/go/app/PhraseService';
import { beforeEach, expect, test, vi } from 'vitest';
import { fault, renderScreen } from '../testKit';
import { PhraseDialog } from './PhraseDialog';

vi.mock('@wails/go/app/PhraseService');

const onClose = vi.fn();
const click = async (name: string) => user.click(await screen.findByText(name));

beforeEach(async () => {
  vi.mocked(RevealPhrase).mockResolvedValue(
    'legal winner thank year wave sausage worth useful legal winner thank yellow'.split(' '),
  );
  vi.mocked(PhraseQuestions).mockResolvedValue([2, 6, 12]);
  renderScreen(<PhraseDialog ownerDid="did:key:z6Mk" onClose={onClose} />);
  await click('Continue');
});

test('the words are read only when asked for, and leave the page when hidden', async () => {
  await click('I wrote them down');
  expect(RevealPhrase).not.toHaveBeenCalled();
  expect(PhraseQuestions).not.toHaveBeenCalled();

  await click('Show words');
  expect(document.querySelector('.recovery-sheet')?.textContent).toContain('sausage');
  await click('Hide words');
  expect(document.body.textContent).not.toContain('sausage');
});

test('a wrong word keeps the check open, with the words out of sight', async () => {
  await click('Show words');
  await click('I wrote them down');
  await user.type(await screen.findByLabelText('Word 2'), 'winner');
  expect(document.body.textContent).not.toContain('sausage');
  await user.type(screen.getByLabelText('Word 6'), 'salad{Enter}');
  expect(ConfirmPhrase).not.toHaveBeenCalled();

  vi.mocked(ConfirmPhrase).mockRejectedValueOnce(fault('word 6 does not match your phrase'));
  await user.type(screen.getByLabelText('Word 12'), 'yellow{Enter}');
  await screen.findByText('Word 6 does not match your phrase.');
  expect(ConfirmPhrase).toHaveBeenCalledWith({ 2: 'winner', 6: 'salad', 12: 'yellow' });
  expect(onClose).not.toHaveBeenCalled();

  await click('Finish');
  expect(onClose).toHaveBeenCalled();
});
