import { AgentModels } from '@wails/go/app/PermissionsService';
import { ListProviders } from '@wails/go/app/ProvidersService';
import { Plus } from 'lucide-react';
import { useCallback, useState } from 'react';
import { asSentence } from '../../common/errors';
import { useAsync } from '../../common/useAsync';
import { useLive } from '../../common/useLive';
import { DialogButton, ErrorNotice, RadioCards, Untrusted } from '../../components';
import { ModelField } from '../../settings/providers/ModelField';
import { describeProvider, ProviderDialog } from '../../settings/providers/ProviderDialog';

/** The fields that choose a provider and one of its models. A provider's default model is for chat, and so not `forMedia`. */
export function useModelChoice(path: string, ownProviders: string[], now: { provider: string; model: string }, forMedia = false) {
  const { data: providers = [], error } = useLive(ListProviders);
  const [chosen, setChosen] = useState(now.provider);
  const [model, setModel] = useState(now.model);
  const own = [...new Set(ownProviders)].filter(Boolean);
  // The file's own entry wins over one of the same name in Settings.
  const shared = providers.filter(({ id, type }) => !own.includes(id) && !(forMedia && type === 'anthropic'));
  const options = [
    ...own.map((id) => ({ value: id, label: <Untrusted text={id} />, description: 'Set up in this agent’s file' })),
    ...shared.map((one) => ({ value: one.id, label: one.id, description: <Untrusted text={describeProvider(one)} /> })),
  ];
  const usual = forMedia ? '' : shared.find(({ id }) => id === chosen)?.default_model;
  const offered = options.some(({ value }) => value === chosen);
  const listed = useAsync(useCallback(async () => (offered ? AgentModels(path, chosen) : null), [offered, path, chosen]));

  function whyNoModels() {
    if (!offered) return 'Choose a provider to see its models.';
    if (listed.error) return <Untrusted text={`${asSentence(listed.error.message)} You can still type a name.`} />;
    if (listed.loading) return 'Asking the provider for its models…';
    return listed.data?.models.length ? 'The provider lists no such model. You can still use the name.' : 'The provider lists no models.';
  }

  function hint() {
    if (usual) return 'Leave it empty for the provider’s default.';
    return listed.data?.models.length ? 'Choose one, or type to search.' : 'Its name, exactly as the provider writes it.';
  }

  function choose(id: string) {
    setChosen(id);
    setModel(id === now.provider ? now.model : '');
  }

  const fields = (
    <>
      <ErrorNotice error={error} />
      {options.length > 0 && <RadioCards label="Provider" options={options} value={chosen} onChange={choose} />}
      <div>
        <DialogButton label="Add a provider…" icon={Plus}>
          {(close) => <ProviderDialog taken={providers.map(({ id }) => id)} onAdded={choose} onClose={close} />}
        </DialogButton>
      </div>
      <ModelField
        label="Model"
        value={model}
        onChange={setModel}
        placeholder={usual}
        models={listed.data?.models}
        whileEmpty={whyNoModels()}
        hint={hint()}
      />
    </>
  );
  return { provider: chosen, model, fields, ready: offered && (usual !== '' || model.trim() !== '') };
}
