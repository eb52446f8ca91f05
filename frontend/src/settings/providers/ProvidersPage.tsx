import { ListProviders, PutProvider, RemoveProvider } from '@wails/go/app/ProvidersService';
import type { runner } from '@wails/go/models';
import { Cpu, Plus } from 'lucide-react';
import { useState } from 'react';
import { useLive } from '../../common/useLive';
import {
  Card,
  DialogButton,
  EmptyState,
  ErrorNotice,
  FormDialog,
  LongList,
  PasswordField,
  Row,
  Section,
  Untrusted,
  useToast,
} from '../../components';
import { describeProvider, ProviderDialog } from './ProviderDialog';

export function ProvidersPage() {
  const { data: providers, error } = useLive(ListProviders);
  const add = (
    <DialogButton label="Add a provider…" variant="primary" icon={Plus}>
      {(close) => <ProviderDialog taken={providers?.map(({ id }) => id) ?? []} onClose={close} />}
    </DialogButton>
  );
  return (
    <Section
      title="Model providers"
      description="All your agents may use these. A key is kept with your phrase, and never goes into an agent’s file."
      action={add}
    >
      <ErrorNotice error={error} />
      <LongList items={providers ?? []} first={50} keyOf={({ id }) => id}>
        {(provider) => (
          <Row icon={Cpu} title={provider.id} description={<Untrusted text={describeProvider(provider)} />}>
            <DialogButton label="Edit…" aria-label={`Edit ${provider.id}`}>
              {(close) => <ProviderDialog stored={provider} onClose={close} />}
            </DialogButton>
            <DialogButton label={provider.has_key ? 'Replace key…' : 'Add a key…'}>
              {(close) => <KeyDialog provider={provider} onClose={close} />}
            </DialogButton>
            <DialogButton label="Delete…" aria-label={`Delete ${provider.id}`}>
              {(close) => (
                <FormDialog
                  size="small"
                  danger
                  title={`Delete ${provider.id}?`}
                  description="Its key is erased here. Agents that use it stop until you choose another, unless they hold their own key."
                  submitLabel="Delete"
                  onSubmit={() => RemoveProvider(provider.id).then(close)}
                  onClose={close}
                />
              )}
            </DialogButton>
          </Row>
        )}
      </LongList>
      {providers?.length === 0 && (
        <Card>
          <EmptyState icon={Cpu} title="No providers yet">
            Add Anthropic, OpenAI, OpenRouter or a local model, so that your agents can run.
          </EmptyState>
        </Card>
      )}
    </Section>
  );
}

function KeyDialog({ provider, onClose }: { provider: runner.Provider; onClose: () => void }) {
  const toast = useToast();
  const [key, setKey] = useState('');
  async function save() {
    await PutProvider(provider, key);
    onClose();
    toast.success('Key saved');
  }
  return (
    <FormDialog
      size="small"
      title={`A new key for ${provider.id}`}
      description="Once it is saved, Keyward does not show it again."
      submitLabel="Save"
      ready={key.trim() !== ''}
      onSubmit={save}
      onClose={onClose}
    >
      <PasswordField label="API key" value={key} onChange={setKey} />
    </FormDialog>
  );
}
