import type { app } from '@wails/go/models';

export type Method = 'password' | 'card' | 'none';

export interface ShareChoices {
  method: Method;
  card: string;
  /** The secrets that were unticked. */
  leftOut: string[];
  noHistory: boolean;
}

/**
 * Undefined while the choices make no copy. Secrets are always named one by one: to the backend an empty
 * list means all of them, also one that was added after the dialog had listed them.
 */
export function shareRequest(choices: ShareChoices, password: string, secrets: string[]): app.ShareRequest | undefined {
  const request: app.ShareRequest = {
    password: '',
    card: '',
    no_secrets: false,
    only: [],
    no_history: choices.noHistory,
  };
  if (choices.method === 'none') return { ...request, no_secrets: true };
  const only = secrets.filter((name) => !choices.leftOut.includes(name));
  if (only.length === 0) return undefined;
  if (choices.method === 'card')
    return choices.card.trim() === '' ? undefined : { ...request, only, card: choices.card };
  return password === '' ? undefined : { ...request, only, password };
}
