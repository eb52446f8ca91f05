import { act, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { ClaimFile, InspectFile } from '@wails/go/app/ArrivalService';
import { ChooseCopyPath } from '@wails/go/app/ChoosersService';
import type { claim } from '@wails/go/models';
import { EventsOn } from '@wails/runtime/runtime';
import { expect, test, vi } from 'vitest';
import { fault, nothingToReport, renderScreen } from '../testKit';
import { ArrivalDialog } from './ArrivalDialog';
import { decide, noChoices } from './decision';

vi.mock('@wails/go/app/ArrivalService');
vi.mock('@wails/go/app/ChoosersService');
vi.mock('@wails/runtime/runtime');

const foreign: claim.Inspection = {
  path: '/a.adf',
  name: 'A',
  description: '',
  instructions: '',
  did_history: [],
  owner_verified: true,
  scenario: 'foreign',
  needs_review: true,
  needs_claim: true,
  local_lock: false,
  private: false,
  envelopes: { identity: 'foreign', credentials: 'absent' },
  secrets: [],
  findings: [],
  changes: [],
  ancestry: '',
  schema_version: 28,
  notes: [],
  instructions_changed: false,
  read_only: false,
  needs_lock_password: false,
  takes_share_password: false,
  may_keep_did: false,
  leaked_phrase: false,
  will_drop: [],
  new_key_costs: [],
  autostart: true,
  authorized_files: [],
  review_token: 'first',
};

const click = async (name: string) => user.click(await screen.findByText(name));

function arrive(file: claim.Inspection) {
  const handlers = { onOpened: vi.fn(), onClose: vi.fn() };
  vi.mocked(InspectFile).mockResolvedValue(file);
  vi.mocked(ClaimFile).mockResolvedValue({ path: '/mine.adf', did: '', credentials_locked: false, ...nothingToReport });
  renderScreen(<ArrivalDialog arrival={{ path: file.path }} {...handlers} />);
  return handlers;
}

function announceChange() {
  act(() => {
    for (const [, listener] of vi.mocked(EventsOn).mock.calls) listener();
  });
}

test('the share password is typed or skipped, never left out by accident', () => {
  const file = { ...foreign, takes_share_password: true };
  expect(decide(file, noChoices).ready).toBe(false);
  expect(decide(file, { ...noChoices, sharePassword: ' a b ' }).answers.share_password).toBe(' a b ');
  expect(decide(file, { ...noChoices, sharePassword: 'half', skipPassword: true })).toMatchObject({
    ready: true,
    answers: { share_password: '' },
  });
});

test('keeping the DID turns a claim into an accept, but only where it is on offer', () => {
  const choices = { ...noChoices, keepDid: true, keepAutostart: true };
  expect(decide(foreign, choices)).toMatchObject({
    label: 'Claim & Open',
    answers: { keep_did: false, keep_autostart: true },
  });
  expect(decide({ ...foreign, may_keep_did: true }, choices)).toMatchObject({
    label: 'Accept & Open',
    answers: { keep_did: true, keep_autostart: false },
  });
});

test.each([1, 2])('Enter rejects in step %i', async (step) => {
  const { onClose } = arrive(foreign);
  await screen.findByText('Step 1 of 2');
  if (step === 2) await click('Continue');
  await user.keyboard('{Enter}');
  expect(onClose).toHaveBeenCalled();
  expect(ClaimFile).not.toHaveBeenCalled();
});

test('a file that changes is reviewed afresh, without the ticks given to the old one', async () => {
  arrive(foreign);
  await click('Continue');
  await click('Let it start by itself');
  vi.mocked(InspectFile).mockResolvedValue({ ...foreign, review_token: 'second' });
  announceChange();
  await screen.findByText('The file changed while you were looking');
  await click('Continue');
  await click('Claim & Open');
  expect(ClaimFile).toHaveBeenCalledWith(
    '/a.adf',
    expect.objectContaining({ review_token: 'second', keep_autostart: false }),
  );
});

test('a file that is deleted can no longer be claimed', async () => {
  arrive(foreign);
  await click('Continue');
  vi.mocked(InspectFile).mockRejectedValue(fault('there is no file at /a.adf', 'not_found'));
  announceChange();
  await screen.findByText('There is no file at /a.adf.');
  expect(screen.queryByText('Claim & Open')).toBeNull();
});

test('a read-only file is claimed only as a copy', async () => {
  const { onOpened } = arrive({ ...foreign, read_only: true });
  vi.mocked(ChooseCopyPath).mockResolvedValueOnce('').mockResolvedValue('/mine.adf');
  await click('Continue');
  await click('Claim a Copy…');
  expect(ClaimFile).not.toHaveBeenCalled();
  await click('Claim a Copy…');
  expect(ClaimFile).toHaveBeenCalledWith('/a.adf', expect.objectContaining({ copy_to: '/mine.adf' }));
  expect(onOpened).toHaveBeenCalledWith('/mine.adf');
});

test('what the claim itself writes is no news, but a change that makes it fail is', async () => {
  arrive(foreign);
  let refuse: (error: Error) => void = () => undefined;
  vi.mocked(ClaimFile).mockReturnValue(new Promise((_, reject) => (refuse = reject)));
  await click('Continue');
  await click('Claim & Open');
  vi.mocked(InspectFile).mockResolvedValue({ ...foreign, review_token: 'second' });
  await act(() => Promise.resolve().then(announceChange));
  expect(InspectFile).toHaveBeenCalledTimes(2);
  expect(screen.queryByText('The file changed while you were looking')).toBeNull();

  refuse(fault('the file has changed'));
  await screen.findByText('The file changed while you were looking');
});
