import { KeyStores } from '@wails/go/app/KeyStoreService';
import type { app } from '@wails/go/models';
import { useState, type ReactNode } from 'react';
import type { AppError } from '../common/errors';
import { useAsync } from '../common/useAsync';
import { ErrorNotice, FormDialog, RadioCards, RepeatedPasswordFields, useRepeatedPassword } from '../components';

/** Leaves the keys where they are, or the choice to the backend. */
export const usualStore: app.StoreChoice = { kind: '', password: '' };

/** Whether another store would get past this failure. */
export const isStoreTrouble = (error?: AppError) => error?.code.startsWith('key_store_') ?? false;

const stores: Record<string, { label: string; description: string }> = {
  keychain: { label: 'The system keychain', description: 'Opens when you log in. Best for most people.' },
  'master-password': { label: 'A file under a master password', description: 'The password is the one in KEYWARD_SECRET_KEY.' },
  'secret-key': { label: 'A file under a master key', description: 'Keyward needs KEYWARD_SECRET_KEY_B64 at every start.' },
  file: { label: 'An unencrypted file', description: '' },
};

function optionOf({ kind, needs, warning, asks_password }: app.KeyStore, current?: string) {
  const { label, description } = stores[kind] ?? { label: kind, description: '' };
  if (needs !== '') return { value: kind, label, description: `To use this, start Keyward with ${needs} set.`, disabled: true };
  return {
    value: kind,
    label: kind === current ? 'A new master password' : label,
    description: asks_password ? 'You type it at every start. If you forget it, restore from your phrase.' : warning || description,
    disabled: false,
  };
}

interface KeyStoreDialogProps {
  title: string;
  description: string;
  submitLabel: string;
  /** The store in use, which is offered only if its password can be changed. */
  current?: string;
  progress?: ReactNode;
  onSubmit: (choice: app.StoreChoice) => unknown;
  onBack?: () => void;
  onClose: () => void;
}

export function KeyStoreDialog({ current, onSubmit, ...dialog }: KeyStoreDialogProps) {
  const { data = [], error } = useAsync(KeyStores);
  const [picked, setPicked] = useState<string>();
  const password = useRepeatedPassword();
  const offered = data.filter(({ kind, asks_password }) => kind !== current || asks_password);
  const noKeychain = data.length > 0 && !data.some(({ kind }) => kind === 'keychain');
  const chosen = offered.find(({ kind }) => kind === (picked ?? (noKeychain ? 'master-password' : '')));
  const options = offered.map((store) => optionOf(store, current)).sort((a, b) => Number(a.disabled) - Number(b.disabled));
  return (
    <FormDialog
      {...dialog}
      ready={chosen !== undefined && (!chosen.asks_password || password.ready)}
      onSubmit={() => chosen && onSubmit({ kind: chosen.kind, password: chosen.asks_password ? password.value : '' })}
    >
      {noKeychain && <p className="muted">Keyward finds no system keychain on this computer.</p>}
      <RadioCards label="Where to keep your keys" value={chosen?.kind} onChange={setPicked} options={options} />
      {chosen?.asks_password && <RepeatedPasswordFields label="Master password" password={password} />}
      <ErrorNotice error={error} />
    </FormDialog>
  );
}
