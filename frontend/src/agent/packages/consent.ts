import type { pack } from '@wails/go/models';
import { useState } from 'react';

/** The files whose loss needs a confirmation. */
export const editedAmong = (changes: pack.Change[]) =>
  changes.filter((change) => change.edited || change.protected).map(({ path }) => path);

/** What is ticked holds only for the preview that it was ticked under. */
export function useConsent(token = '') {
  const [given, setGiven] = useState<pack.Consent>();
  const consent = given?.token === token ? given : { token, new_signer: false, downgrade: false, overwrite_edits: false };
  const tick = (part: Exclude<keyof pack.Consent, 'token'>) => ({
    checked: consent[part],
    onChange: (on: boolean) => setGiven({ ...consent, [part]: on }),
  });
  return { consent, tick };
}
