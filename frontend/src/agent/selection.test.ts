import { renderHook } from '@testing-library/react';
import { expect, test, vi } from 'vitest';
import { openLock, readAgent, useSelected } from './selection';

const reached = vi.hoisted((): string[] => []);

// Each kind of call takes its own time to reach Go, and the one sent first takes longest.
vi.mock('@wails/go/app/AgentService', () => {
  const after = (milliseconds: number, name: string) => async (path: string) => {
    await new Promise((resume) => setTimeout(resume, milliseconds));
    reached.push(`${name} ${path}`);
  };
  return { SelectAgent: after(10, 'select'), CloseAgent: after(5, 'close'), OpenAgent: after(0, 'open') };
});

test('an agent is selected before it is read, and the screen before it is left first', async () => {
  const { rerender } = renderHook(useSelected, { initialProps: 'a' });
  rerender('b');
  await readAgent('b');
  await openLock('c', 'a password');
  expect(reached).toEqual(['select a', 'close a', 'select b', 'open b', 'select c', 'open c']);
});
