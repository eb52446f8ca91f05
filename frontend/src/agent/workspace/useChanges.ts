import { LastChanges } from '@wails/go/app/WorkspaceService';
import type { runner } from '@wails/go/models';
import { useCallback } from 'react';
import { timeOf } from '../../common/format';
import { useLive } from '../../common/useLive';

/** The latest changes in the agent's folder, and how many of the entries come before them. */
export function useChanges(path: string, stored: runner.Entry[]) {
  const { data: changes } = useLive(useCallback(() => LastChanges(path), [path]));
  if (!changes) return undefined;
  const began = Date.parse(timeOf(changes));
  const next = stored.findIndex((entry) => ['owner', 'wake', 'voice'].includes(entry.kind) && Date.parse(timeOf(entry)) > began);
  return { changes, after: next < 0 ? stored.length : next };
}
