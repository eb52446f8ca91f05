import { screen } from '@testing-library/react';
import { UnusedSecrets } from '@wails/go/app/HealthService';
import { expect, test, vi } from 'vitest';
import { fault, renderScreen } from '../../testKit';
import { HealthPage } from './HealthPage';

vi.mock('@wails/go/app/HealthService');
vi.mock('./LastBackup');
vi.mock('../../common/useEvent');
vi.mock('../../frame/workspace', () => ({ useWorkspace: () => ({ overview: { health: [], agents: [] } }) }));

test('all is well only once the search for unused secrets has ended well', async () => {
  vi.mocked(UnusedSecrets).mockRejectedValueOnce(fault('the folder is away')).mockResolvedValueOnce([]);
  renderScreen(<HealthPage />);
  await screen.findByText('The folder is away.');
  expect(screen.queryByText('Nothing needs attention')).toBeNull();

  renderScreen(<HealthPage />);
  await screen.findByText('Nothing needs attention');
});
