import { createContext } from 'react';
import type { AppError } from './errors';

/** The lock of the private agent on screen, for whatever runs into it. */
export const PrivateLock = createContext<{ locked: boolean; askToUnlock: () => void } | undefined>(undefined);

export const needsPassphrase = (error: AppError | undefined) => error?.code === 'passphrase_needed';
