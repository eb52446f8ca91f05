import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { CheckBackup, ChooseBackup, RestoreBackup, RestoreFolder } from '@wails/go/app/BackupService';
import { KeyStores } from '@wails/go/app/KeyStoreService';
import { SetUpNeedsStore } from '@wails/go/app/LaunchService';
import { RecoveryWords, SuggestWords } from '@wails/go/app/RestoreService';
import { expect, test, vi } from 'vitest';
import { fault, renderScreen } from '../testKit';
import { RestoreBackupDialog } from './RestoreBackupDialog';

vi.mock('@wails/go/app/BackupService');
vi.mock('@wails/go/app/KeyStoreService');
vi.mock('@wails/go/app/LaunchService');
vi.mock('@wails/go/app/PasswordsService', () => ({ RatePassword: () => new Promise(() => undefined) }));
vi.mock('@wails/go/app/RestoreService');
vi.mock('../common/useEvent');

test('a computer with no keychain chooses a store before anything is restored, and can go on after Stop', async () => {
  const contents = { path: '/b', created_at: '2030-01-31T09:00:00Z', owner_did: 'did', size: 1, agents: 2, workspaces: 0, left_out: [] };
  vi.mocked(RecoveryWords).mockResolvedValue([]);
  vi.mocked(SuggestWords).mockResolvedValue([]);
  vi.mocked(CheckBackup).mockResolvedValue(contents);
  vi.mocked(RestoreFolder).mockResolvedValue('/Agents');
  vi.mocked(SetUpNeedsStore).mockResolvedValue(true);
  vi.mocked(KeyStores).mockResolvedValue([{ kind: 'file', needs: '', warning: '', asks_password: false }]);
  vi.mocked(RestoreBackup).mockRejectedValue(fault('stopped before the end'));
  renderScreen(<RestoreBackupDialog needsPhrase suggested="/b" onClose={vi.fn()} />);

  await userEvent.type(screen.getByLabelText('Recovery phrase'), 'words');
  await userEvent.click(screen.getByText('Check it'));
  await userEvent.click(await screen.findByText('Choose a key store'));
  expect(RestoreBackup).not.toHaveBeenCalled();
  await userEvent.click(await screen.findByText('An unencrypted file'));
  await userEvent.click(screen.getByText('Restore'));
  await screen.findByText('Stopped before the end.');
  await userEvent.click(screen.getByText('Restore'));
  const request = { path: '/b', phrase: 'words', folder: '/Agents', key_store: { kind: 'file', password: '' }, shut_out: [] };
  expect(vi.mocked(RestoreBackup).mock.calls).toEqual([[request], [request]]);
});

test('a daemon that is unticked is shut out', async () => {
  const holder = (name: string) => ({ name, key: '', fingerprint: `${name}-print`, can_sign: false, since: '', all_agents: true });
  const contents = { path: '/b', created_at: '2030-01-31T09:00:00Z', owner_did: 'did', size: 1, agents: 2, workspaces: 0, left_out: [] };
  vi.mocked(CheckBackup).mockResolvedValue({ ...contents, access: [holder('office'), holder('sold')] });
  vi.mocked(RestoreFolder).mockResolvedValue('/Agents');
  vi.mocked(RestoreBackup).mockRejectedValue(fault('stopped before the end'));
  renderScreen(<RestoreBackupDialog suggested="/b" onClose={vi.fn()} />);

  await userEvent.click(screen.getByText('Check it'));
  await userEvent.click(await screen.findByText('sold'));
  await userEvent.click(screen.getByText('Restore'));
  expect(RestoreBackup).toHaveBeenLastCalledWith(expect.objectContaining({ shut_out: ['sold-print'] }));
});

test('choosing another file clears the failure, and leaves the keyboard where it is', async () => {
  let choose: (path: string) => void = vi.fn();
  vi.mocked(RecoveryWords).mockResolvedValue([]);
  vi.mocked(SuggestWords).mockResolvedValue([]);
  vi.mocked(CheckBackup).mockRejectedValue(fault('it is cut short'));
  vi.mocked(ChooseBackup).mockReturnValue(new Promise((resolve) => (choose = resolve)));
  renderScreen(<RestoreBackupDialog needsPhrase suggested="/b" onClose={vi.fn()} />);

  const field = screen.getByLabelText('Recovery phrase');
  await userEvent.type(field, 'words');
  await userEvent.click(screen.getByText('Check it'));
  await screen.findByText('It is cut short.');
  await userEvent.click(screen.getByText('Choose a file…'));
  await userEvent.click(field);
  choose('/other');
  await waitFor(() => expect(screen.queryByText('It is cut short.')).toBeNull());
  expect(document.activeElement).toBe(field);
});
