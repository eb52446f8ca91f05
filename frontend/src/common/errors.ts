import type { Advised } from './cures';

/** An error in words that a person can act on. `kind` and `code` are those of backend/fault. */
export interface AppError extends Advised {
  kind: string;
  code: string;
  message: string;
}

const unexpected: AppError = {
  kind: 'failed',
  code: '',
  message: 'Something went wrong inside Keyward.',
  hint: 'Try again. If it keeps happening, restart Keyward.',
};

function isAppError(value: unknown): value is AppError {
  if (typeof value !== 'object' || value === null) return false;
  const { kind, code, message, hint } = value as Record<string, unknown>;
  return [kind, code, message, hint].every((field) => typeof field === 'string');
}

/** Go's messages are lower-case fragments. A first word that is a name, such as notes.adf, keeps its case. */
export function asSentence(text: string): string {
  const capitalised = text.replace(/^[a-z](?=[a-z']*[,:]?(\s|$))/, (letter) => letter.toUpperCase());
  return capitalised === '' || /[.?!]$/.test(capitalised) ? capitalised : `${capitalised}.`;
}

/** For an error that came as part of an answer. */
export function inSentences(error: AppError): AppError {
  return { ...error, message: asSentence(error.message), hint: asSentence(error.hint) };
}

/** Reads what a bound method rejected with. Anything else gets a general message, never its raw text. */
export function parseError(thrown: unknown): AppError {
  const text = thrown instanceof Error ? thrown.message : thrown;
  try {
    const parsed: unknown = typeof text === 'string' ? JSON.parse(text) : text;
    if (!isAppError(parsed)) return unexpected;
    return inSentences(parsed);
  } catch {
    return unexpected;
  }
}
