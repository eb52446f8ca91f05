import type { app } from '@wails/go/models';

type Method = 'password' | 'card' | 'none';

export interface ShareChoices {
  method: Method;
  card: string;
  /** The secrets that were unticked. */
  leftOut: string[];
  noHistory: boolean;
  /** Includes what a private agent has encrypted, which only a password can carry. */
  withPrivate: boolean;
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
    with_private: choices.withPrivate && choices.method === 'password',
  };
  if (choices.method === 'none') return { ...request, no_secrets: true };
  const only = secrets.filter((name) => !choices.leftOut.includes(name));
  // An agent without secrets has none to name, and may still need a password for its encrypted content.
  if (only.length === 0 && !(secrets.length === 0 && request.with_private)) return undefined;
  if (choices.method === 'card')
    return choices.card.trim() === '' ? undefined : { ...request, only, card: choices.card };
  return password === '' ? undefined : { ...request, only, password };
}
