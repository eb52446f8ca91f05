import type { fleet } from '@wails/go/models';
import { expect, test } from 'vitest';
import { renderScreen } from '../testKit';
import { OutcomeDialog } from './Outcome';

test('an agent that is updated, noted and not reached is listed once', () => {
  const scout = { path: '/agents/a.adf', name: 'Scout' };
  const outcome = {
    updated: [{ ...scout, change_upstream: ['token'], notes: ['Its share password is gone.'], dropped: [] }],
    unreached: [{ ...scout, owner_did: '', reason: 'Unlock it.', secrets: ['token', 'other'] }],
    exposed: ['token', 'other'].map((secret) => ({ ...scout, secret, reason: '' })),
    problems: [{ path: scout.path, message: 'it is in use', hint: '' }],
  } as unknown as fleet.Handover;
  renderScreen(<OutcomeDialog title="Daemon revoked" outcome={outcome} onClose={() => {}} />);
  for (const words of ['Scout', 'a.adf', 'token', 'other', 'Unlock it.', 'share password is gone', 'It is in use.']) {
    expect(document.body.textContent.split(words), words).toHaveLength(2);
  }
});
