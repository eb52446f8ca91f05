import { FetchKeys } from '@wails/go/app/KeyStoreService';
import type { profile } from '@wails/go/models';
import { useState } from 'react';
import { Card, DialogButton, Did, FormDialog, PasswordField, Row, Section, Untrusted, useToast } from '../components';

const titles: Record<string, string> = {
  phrase: 'An earlier phrase',
  runtime: 'This computer’s keys from before a rotation',
  publisher: 'Your publisher key',
};

export function LeftKeys({ keys }: { keys: profile.LeftKey[] }) {
  return (
    <Card>
      {keys.map(({ role, of, text, key_store_text }) => (
        <Row key={text} title={titles[role] ?? <Untrusted text={`The key of the provider ${of}`} />} description={`In ${key_store_text}`}>
          {role !== 'provider' && <Did did={of} />}
        </Row>
      ))}
    </Card>
  );
}

export function LeftBehind({ keys }: { keys: profile.LeftKey[] }) {
  return (
    <Section
      title="Left behind"
      description="These could not be read when your keys moved. They work again once their key store opens."
      action={<DialogButton label="Fetch…">{(close) => <FetchDialog keys={keys} onClose={close} />}</DialogButton>}
    >
      <LeftKeys keys={keys} />
    </Section>
  );
}

function FetchDialog({ keys, onClose }: { keys: profile.LeftKey[]; onClose: () => void }) {
  const toast = useToast();
  const [password, setPassword] = useState('');
  const underPassword = keys.some(({ key_store }) => key_store === 'master-password');
  async function fetchKeys() {
    await FetchKeys(password);
    toast.success('Keys fetched');
    onClose();
  }
  return (
    <FormDialog
      title="Fetch the keys that were left behind"
      description="They move to where your other keys are. A key that you have entered since is kept."
      submitLabel="Fetch"
      ready={password !== '' || keys.some(({ key_store }) => key_store !== 'master-password')}
      onSubmit={fetchKeys}
      onClose={onClose}
    >
      {underPassword && <PasswordField label="The master password that you had before" value={password} onChange={setPassword} />}
    </FormDialog>
  );
}
