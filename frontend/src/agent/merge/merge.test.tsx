import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { CancelJob } from '@wails/go/app/JobsService';
import { MergeCopy, PreviewMerge } from '@wails/go/app/MergeService';
import { expect, test, vi } from 'vitest';
import { fault, nothingToReport, renderScreen } from '../../testKit';
import { differingLines } from './lines';
import { MergeDialog } from './MergeDialog';

vi.mock('@wails/go/app/JobsService');
vi.mock('@wails/go/app/MergeService');
vi.mock('../../common/useEvent');

const nothing = { changes: [], conflicts: [], written: false, ...nothingToReport };

test('a long text shows only what is near its differences', () => {
  const lines = Array.from({ length: 20 }, (_, index) => String(index));
  const { theirs } = differingLines(lines.join('\n'), lines.map((line) => (line === '10' ? 'ten' : line)).join('\n'));
  expect(theirs.map(({ text, differs }) => (differs ? `[${text}]` : text)).join(' ')).toBe('… 8 9 [ten] 11 12 …');
});

test('a wrong passphrase is not kept, and the right one goes with the merge', async () => {
  vi.mocked(PreviewMerge).mockImplementation(({ passphrases }) => {
    if (passphrases.length === 0) return Promise.reject(fault('b.adf is private', 'passphrase_needed'));
    return passphrases[0] === 'right' ? Promise.resolve(nothing) : Promise.reject(fault('that is wrong', 'wrong_password'));
  });
  vi.mocked(MergeCopy).mockResolvedValue(nothing);
  renderScreen(<MergeDialog paths={['/a.adf', '/b.adf']} into="/a.adf" from="/b.adf" onClose={vi.fn()} />);
  const field = await screen.findByLabelText('Passphrase');
  await userEvent.type(field, 'wrong{Enter}');
  await screen.findByText('That is wrong.');
  await userEvent.clear(field);
  await userEvent.type(field, 'right{Enter}');
  await screen.findByText('Nothing is missing');
  await userEvent.click(screen.getByRole('button', { name: 'Merge' }));
  expect(MergeCopy).toHaveBeenCalledWith({ path: '/a.adf', other: '/b.adf', choices: {}, lock_passwords: [], passphrases: ['right'] });
});

test('Cancel stops a comparison that is still running', async () => {
  vi.mocked(PreviewMerge).mockReturnValue(new Promise(() => undefined));
  renderScreen(<MergeDialog paths={['/a.adf', '/b.adf']} into="/a.adf" from="/b.adf" onClose={vi.fn()} />);
  await screen.findByText('Comparing…');
  await userEvent.click(screen.getByRole('button', { name: 'Cancel' }));
  expect(CancelJob).toHaveBeenCalledWith('merge');
});

test('Stop is acknowledged at once, and its outcome is no alarm', async () => {
  let fail: (reason: unknown) => void = () => undefined;
  vi.mocked(PreviewMerge).mockResolvedValue(nothing);
  vi.mocked(MergeCopy).mockReturnValue(new Promise((_, reject) => (fail = reject)));
  renderScreen(<MergeDialog paths={['/a.adf', '/b.adf']} into="/a.adf" from="/b.adf" onClose={vi.fn()} />);
  await screen.findByText('Nothing is missing');
  await userEvent.click(screen.getByRole('button', { name: 'Merge' }));
  await userEvent.click(await screen.findByRole('button', { name: 'Stop' }));
  screen.getByText('Stopping…');
  fail(fault('stopped, with nothing changed', 'stopped'));
  await screen.findByText('Stopped, with nothing changed.');
  expect(screen.queryByRole('alert')).toBeNull();
});
