import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { agentTabs } from '../agent/tabs';
import { Advice, Dialog } from '../components';
import { settingsPages } from '../settings/pages';
import { renderScreen } from '../testKit';
import { advise, places, Whereabouts } from './cures';

const overCap = {
  hint: 'Nothing was sent.',
  cure: { goal: 'go on', action: '--force', next: { goal: 'raise the cap', action: 'permit caps' } },
};

test('every place is a tab or a page that exists, under that label', () => {
  for (const place of Object.values(places)) {
    if (!place?.label) continue;
    const expected: unknown = expect.objectContaining({ value: place.tab ?? place.page, label: place.label });
    expect(place.tab ? agentTabs : settingsPages).toContainEqual(expected);
  }
});

test('a cure is worded for the window, without what has no meaning there', () => {
  expect(advise(overCap).text).toBe('Nothing was sent. To raise the cap, go to the agent’s Permissions tab.');
  expect(advise(overCap, { tab: 'permissions' }).text).toBe('Nothing was sent.');
  expect(advise(overCap, { page: 'health' }).destination).toBeUndefined();
});

test('its link goes there, but never out of a dialog', async () => {
  const go = vi.fn();
  renderScreen(
    <Whereabouts value={{ tab: 'chat', go }}>
      <Advice on={overCap} />
      <Dialog title="A form" onClose={vi.fn()}>
        <Advice on={overCap} />
      </Dialog>
    </Whereabouts>,
  );
  expect(screen.getAllByText(/To raise the cap/)).toHaveLength(2);
  await userEvent.click(screen.getByRole('button', { name: 'Go to Permissions' }));
  expect(go).toHaveBeenCalledWith(places['permit caps']);
});
