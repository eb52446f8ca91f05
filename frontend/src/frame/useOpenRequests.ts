import { InspectFile } from '@wails/go/app/ArrivalService';
import { TakeOpenRequests } from '@wails/go/app/FrameService';
import type { claim } from '@wails/go/models';
import { useEffect, useEffectEvent } from 'react';
import { parseError } from '../common/errors';
import { useEvent } from '../common/useEvent';
import { useToast } from '../components';

/** Takes the files that came by menu, drop, argument or a second launch, and looks at each. */
export function useOpenRequests(onFile: (file: claim.Inspection) => void) {
  const toast = useToast();
  async function take() {
    for (const path of await TakeOpenRequests()) {
      await InspectFile(path, '').then(onFile, (thrown: unknown) => toast.error(parseError(thrown)));
    }
  }
  const takeWaiting = useEffectEvent(take);
  useEffect(() => void takeWaiting(), []);
  useEvent('open-files', () => void take());
}
