import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { PushAgent } from '@wails/go/app/PlacesService';
import { expect, test, vi } from 'vitest';
import { fault, renderScreen } from '../../testKit';
import { TransferDialog } from './TransferDialog';

vi.mock('@wails/go/app/PlacesService');
vi.mock('../../common/useEvent');

test('a place whose copy is gone gets the whole agent only when that is chosen', async () => {
  vi.mocked(PushAgent).mockRejectedValue(fault('it had a copy, and now has none', 'gone'));
  renderScreen(<TransferDialog path="/scout.adf" direction="Push" place="office:scout.adf" onClose={vi.fn()} />);

  await userEvent.click(await screen.findByText('Send the whole agent'));
  expect(vi.mocked(PushAgent).mock.calls.map(([, asked]) => asked.anew)).toEqual([false, true]);
});
