import { SweepAgents, WatchAgents } from '@wails/go/app/FrameService';
import type { fleet } from '@wails/go/models';
import { useEffect, useEffectEvent, useState } from 'react';
import type { AppError } from '../common/errors';
import { count } from '../common/format';
import { useAction } from '../common/useAction';
import { useToast } from '../components';

/** Sweeps once the first list is on screen, and from then on follows the disk. */
export function useSweep(listed: boolean) {
  const toast = useToast();
  const [toTell, setToTell] = useState<fleet.Updated[]>();
  const onError = (error: AppError) => {
    if (error.code !== 'stopped') toast.error(error);
  };
  const sweep = useAction(async () => {
    await WatchAgents();
    const updated = await SweepAgents();
    if (updated.some((agent) => agent.change_upstream.length + agent.notes.length > 0)) setToTell(updated);
    else if (updated.length > 0) toast.success(`Brought ${count(updated.length, 'agent')} up to date`);
  }, onError);
  const start = useEffectEvent(sweep.run);
  useEffect(() => {
    if (listed) start();
  }, [listed]);
  return { run: sweep.run, busy: sweep.busy, toTell, dismiss: () => setToTell(undefined) };
}
