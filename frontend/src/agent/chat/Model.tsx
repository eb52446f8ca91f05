import { AgentModels, SetModel } from '@wails/go/app/PermissionsService';
import { ListProviders } from '@wails/go/app/ProvidersService';
import type { runner } from '@wails/go/models';
import { Plus } from 'lucide-react';
import { useCallback, useState } from 'react';
import { asSentence } from '../../common/errors';
import { useAsync } from '../../common/useAsync';
import { useLive } from '../../common/useLive';
import { Advice, DialogButton, ErrorNotice, Notice, RadioCards, Untrusted } from '../../components';
import { ModelField } from '../../settings/providers/ModelField';
import { describeProvider, ProviderDialog } from '../../settings/providers/ProviderDialog';
import { ChangeDialog } from '../ChangeDialog';

interface ModelProps {
  path: string;
  overview: runner.Overview;
}

/** Says why the agent cannot run, if it cannot. */
export function ModelProblem({ path, overview }: ModelProps) {
  if (!overview.problem) return null;
  const choose = (
    <DialogButton label="Choose a model…">
      {(close) => <ModelDialog path={path} overview={overview} onClose={close} />}
    </DialogButton>
  );
  return (
    <Notice tone="warning" title={<Untrusted text={asSentence(overview.problem)} />} action={choose}>
      <Advice on={overview} />
    </Notice>
  );
}

export function ModelDialog({ path, overview, onClose }: ModelProps & { onClose: () => void }) {
  const { data: providers = [], error } = useLive(ListProviders);
  const [chosen, setChosen] = useState(overview.provider);
  const [model, setModel] = useState(overview.model);
  const own = [...new Set(overview.own_providers)].filter(Boolean);
  // The file's own entry wins over one of the same name in Settings.
  const shared = providers.filter(({ id }) => !own.includes(id));
  const options = [
    ...own.map((id) => ({ value: id, label: <Untrusted text={id} />, description: 'Set up in this agent’s file' })),
    ...shared.map((one) => ({ value: one.id, label: one.id, description: <Untrusted text={describeProvider(one)} /> })),
  ];
  const usual = shared.find(({ id }) => id === chosen)?.default_model;
  const offered = options.some(({ value }) => value === chosen);
  const listed = useAsync(useCallback(async () => (offered ? AgentModels(path, chosen) : null), [offered, path, chosen]));

  function hint() {
    if (listed.error) return <Untrusted text={`${asSentence(listed.error.message)} You can still type a name.`} />;
    if (offered && listed.loading) return 'Asking the provider for its models…';
    if (usual) return 'Leave it empty for the provider’s default.';
    return listed.data?.models.length ? 'Choose one, or type to search.' : 'Its name, exactly as the provider writes it.';
  }

  function choose(id: string) {
    setChosen(id);
    setModel(id === overview.provider ? overview.model : '');
  }

  return (
    <ChangeDialog
      title="Choose a model"
      description="The provider gets the conversation, and whatever the agent reads."
      submitLabel="Save"
      ready={offered && (usual !== '' || model.trim() !== '')}
      change={() => SetModel(path, chosen, model)}
      done="Model chosen"
      onClose={onClose}
    >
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
        hint={hint()}
      />
    </ChangeDialog>
  );
}
