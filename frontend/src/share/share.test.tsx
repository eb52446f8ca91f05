import { screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { ChooseCopyPath } from '@wails/go/app/ChoosersService';
import { RatePassword } from '@wails/go/app/PasswordsService';
import { PlanShare, ShareCopy } from '@wails/go/app/SharingService';
import type { app } from '@wails/go/models';
import { expect, test, vi } from 'vitest';
import { renderScreen } from '../testKit';
import { shareRequest, type ShareChoices } from './request';
import { ShareDialog } from './ShareDialog';

vi.mock('@wails/go/app/ChoosersService');
vi.mock('@wails/go/app/PasswordsService');
vi.mock('@wails/go/app/SharingService');
vi.mock('@wails/runtime/runtime');

const choices: ShareChoices = { method: 'password', card: 'a card', leftOut: [], noHistory: false, withPrivate: false };
const click = async (name: string) => user.click(await screen.findByText(name));

test('unticking every secret never turns into sharing them all', () => {
  expect(shareRequest({ ...choices, leftOut: ['a'] }, 'password', ['a', 'b'])?.only).toEqual(['b']);
  expect(shareRequest({ ...choices, leftOut: ['a', 'b'] }, 'password', ['a', 'b'])).toBeUndefined();
});

test('what was typed for another method is left behind', () => {
  const request = (method: ShareChoices['method']) => shareRequest({ ...choices, method }, ' pass word ', ['a']);
  expect(request('password')).toMatchObject({ password: ' pass word ', card: '', no_secrets: false });
  expect(request('card')).toMatchObject({ password: '', card: 'a card', no_secrets: false });
  expect(request('none')).toMatchObject({ password: '', card: '', no_secrets: true, only: [] });
});

test('encrypted content goes only under a password, also from an agent without secrets', () => {
  const request = (method: ShareChoices['method'], secrets: string[]) =>
    shareRequest({ ...choices, method, withPrivate: true }, 'password', secrets);
  expect(request('password', [])).toMatchObject({ with_private: true, password: 'password' });
  expect(request('card', ['a'])?.with_private).toBe(false);
  expect(request('none', ['a'])?.with_private).toBe(false);
  expect(shareRequest({ ...choices, withPrivate: true, leftOut: ['a'] }, 'password', ['a'])).toBeUndefined();
});

test('a readable key needs agreement, and a cancelled file dialog writes nothing', async () => {
  vi.mocked(RatePassword).mockResolvedValue({ score: 0, text: '', allowed: false });
  const leak = { what: 'A stored secret', where: 'the conversation', history: true };
  vi.mocked(PlanShare).mockResolvedValue({ secrets: [], left_out: [], readable: [], private: '', leaks: [leak] });
  vi.mocked(ChooseCopyPath).mockResolvedValueOnce('').mockResolvedValue('/copy.adf');
  vi.mocked(ShareCopy).mockResolvedValue('/copy.adf');
  const view = { details: { path: '/a.adf', name: 'A' }, secrets: [], privacy: { state: 'off' } } as unknown as app.AgentView;
  renderScreen(<ShareDialog view={view} onClose={vi.fn()} />);

  await click('Continue');
  await click('Save the copy…');
  expect(ChooseCopyPath).not.toHaveBeenCalled();
  await click('Share it anyway, with these keys readable');
  await click('Save the copy…');
  expect(ShareCopy).not.toHaveBeenCalled();
  await click('Save the copy…');
  await screen.findByText('The copy is ready to send');
});
