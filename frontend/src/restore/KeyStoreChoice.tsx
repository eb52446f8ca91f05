import { KeyStores } from '@wails/go/app/KeyStoreService';
import { useAsync } from '../common/useAsync';
import { ErrorNotice, RadioCards } from '../components';

const stores: Record<string, { label: string; description: string }> = {
  keychain: { label: 'The system keychain', description: 'Opens when you log in. Best for most people.' },
  'master-password': {
    label: 'A file under a master password',
    description: 'Keyward needs KEYWARD_SECRET_KEY at every start.',
  },
  'secret-key': {
    label: 'A file under a master key',
    description: 'Keyward needs KEYWARD_SECRET_KEY_B64 at every start.',
  },
  file: { label: 'An unencrypted file', description: '' },
};

interface KeyStoreChoiceProps {
  value: string;
  onChange: (kind: string) => void;
  /** The store to leave out. */
  except?: string;
}

export function KeyStoreChoice({ value, onChange, except }: KeyStoreChoiceProps) {
  const { data = [], error } = useAsync(KeyStores);
  const options = data
    .filter(({ kind }) => kind !== except)
    .map(({ kind, needs, warning }) => ({
      value: kind,
      label: stores[kind]?.label ?? kind,
      description:
        needs === '' ? warning || stores[kind]?.description : `To use this, start Keyward with ${needs} set.`,
      disabled: needs !== '',
    }))
    .sort((a, b) => Number(a.disabled) - Number(b.disabled));
  return (
    <>
      <RadioCards label="Where to keep your keys" value={value} onChange={onChange} options={options} />
      <ErrorNotice error={error} />
    </>
  );
}
