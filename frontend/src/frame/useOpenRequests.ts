import { InspectFile } from '@wails/go/app/ArrivalService';
import { TakeOpenRequests } from '@wails/go/app/FrameService';
import { IsKeysFile } from '@wails/go/app/SecretsService';
import type { claim } from '@wails/go/models';
import { useEffect, useEffectEvent } from 'react';
import { parseError } from '../common/errors';
import { useEvent } from '../common/useEvent';
import { useToast } from '../components';

/** Takes the files that came by menu, drop, argument or a second launch, and looks at each. */
export function useOpenRequests(onFile: (file: claim.Inspection) => void, onKeys: (path: string) => void) {
  const toast = useToast();
  async function take() {
    for (const path of await TakeOpenRequests()) {
      if (await IsKeysFile(path)) onKeys(path);
      else await InspectFile(path, '').then(onFile, (thrown: unknown) => toast.error(parseError(thrown)));
    }
  }
  const takeWaiting = useEffectEvent(take);
  useEffect(() => void takeWaiting(), []);
  useEvent('open-files', () => void take());
}
