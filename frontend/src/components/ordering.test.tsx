import { screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { CopyText } from '@wails/go/app/ClipboardService';
import { CancelJob } from '@wails/go/app/JobsService';
import { expect, test, vi } from 'vitest';
import { CopyButton, JobProgress } from '.';
import { renderScreen } from '../testKit';

vi.mock('@wails/go/app/ClipboardService');
vi.mock('@wails/go/app/JobsService');
vi.mock('@wails/runtime/runtime');

test('a secret that is slow to open does not land on a later copy', async () => {
  let finish: (value: unknown) => void = () => undefined;
  renderScreen(
    <>
      <CopyButton label="Copy the key" secret copy={() => new Promise((resolve) => (finish = resolve))} />
      <CopyButton label="Copy the DID" copy="did:key:z" />
    </>,
  );
  await user.click(screen.getByLabelText('Copy the key'));
  await user.click(screen.getByLabelText('Copy the DID'));
  expect(CopyText).not.toHaveBeenCalled();
  finish(undefined);
  await waitFor(() => expect(CopyText).toHaveBeenCalledWith('did:key:z'));
});

test('Stop is said again while the work goes on', async () => {
  renderScreen(<JobProgress job="sweep" label="Checking" />);
  await user.click(screen.getByText('Stop'));
  await vi.waitUntil(() => vi.mocked(CancelJob).mock.calls.length > 1, { timeout: 20_000 });
  expect(CancelJob).toHaveBeenLastCalledWith('sweep');
});
