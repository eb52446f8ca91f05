import { EditProvider, PutProvider, TestProvider } from '@wails/go/app/ProvidersService';
import type { runner } from '@wails/go/models';
import { useState } from 'react';
import { parseError, type AppError } from '../../common/errors';
import { useAction } from '../../common/useAction';
import { Button, ErrorNotice, FormDialog, PasswordField, RadioCards, TextField, useToast } from '../../components';
import { ModelField } from './ModelField';
import './Providers.css';

const compatible = 'openai-compatible';
const types = [
  { value: 'anthropic', label: 'Anthropic', hint: 'Leave it empty, unless you reach Anthropic through another service.' },
  { value: 'openai', label: 'OpenAI', hint: 'Leave it empty, unless you use Azure or another service.' },
  { value: 'openrouter', label: 'OpenRouter', hint: 'Leave it empty, unless you reach OpenRouter through another service.' },
  {
    value: compatible,
    label: 'OpenAI-compatible',
    hint: 'For Gemini, DeepSeek, Ollama and the like. A local one may need no key.',
  },
];

export function describeProvider({ type, base_url, default_model, has_key }: runner.Provider): string {
  const kind = types.find(({ value }) => value === type)?.label ?? type;
  return [type !== compatible && kind, base_url, default_model, has_key ? 'Key saved' : 'No key']
    .filter(Boolean)
    .join(' · ');
}

interface ProviderDialogProps {
  /** The provider to change. Without one, the dialog adds. */
  stored?: runner.Provider;
  /** The names that adding must not overwrite. */
  taken?: string[];
  onAdded?: (id: string) => void;
  onClose: () => void;
}

interface Verdict {
  /** What was tested, so that the verdict goes when that is edited. */
  of: string;
  models?: string[];
  error?: AppError;
}

export function ProviderDialog({ stored, taken = [], onAdded, onClose }: ProviderDialogProps) {
  const toast = useToast();
  const [type, setType] = useState(stored?.type ?? 'anthropic');
  const [name, setName] = useState(stored?.id ?? '');
  const [address, setAddress] = useState(stored?.base_url ?? '');
  const [model, setModel] = useState(stored?.default_model ?? '');
  const [key, setKey] = useState('');
  const [last, setLast] = useState<Verdict>();
  const id = name.trim() || type;
  const typed = { id, type, base_url: address, default_model: model, has_key: false };
  const complete = address.trim() !== '' || (type !== compatible && (key.trim() !== '' || stored !== undefined));
  const of = JSON.stringify([type, address, key]);
  const verdict = last?.of === of ? last : undefined;

  const test = useAction(() =>
    TestProvider(typed, key.trim()).then(
      ({ models }) => setLast({ of, models }),
      // The fields that would cure it are in this dialog.
      (thrown: unknown) => setLast({ of, error: { ...parseError(thrown), cure: undefined } }),
    ),
  );

  async function save() {
    await (stored ? EditProvider : PutProvider)(typed, key.trim());
    onAdded?.(id);
    onClose();
    toast.success(stored ? 'Provider saved' : 'Provider added');
  }

  return (
    <FormDialog
      title={stored ? `Edit ${id}` : 'Add a provider'}
      submitLabel={stored ? 'Save' : 'Add'}
      ready={!taken.includes(id) && complete}
      onSubmit={save}
      onClose={onClose}
    >
      <div className="provider-form">
        {!stored && <RadioCards label="Type" options={types} value={type} onChange={setType} />}
        <TextField
          label="Address"
          placeholder={type === compatible ? 'http://localhost:11434/v1' : 'Optional'}
          hint={types.find(({ value }) => value === type)?.hint}
          value={address}
          onChange={setAddress}
        />
        <PasswordField
          autoFocus={!stored}
          label="API key"
          placeholder={stored?.has_key ? 'Leave it empty to keep the saved key' : undefined}
          value={key}
          onChange={setKey}
        />
        <div className="provider-test">
          <Button size="small" disabled={!complete} busy={test.busy} onClick={test.run}>
            Test
          </Button>
          <span className="field-note" role="status">
            {verdict?.models ? describeModels(verdict.models) : 'Asks for its models, which costs nothing.'}
          </span>
        </div>
        <ErrorNotice error={verdict?.error} />
        <div className={stored ? undefined : 'provider-pair'}>
          {!stored && (
            <TextField
              label="Name"
              placeholder={type}
              value={name}
              onChange={setName}
              error={taken.includes(id) && 'You have one of that name.'}
            />
          )}
          <ModelField
            label="Default model"
            placeholder="Optional"
            models={verdict?.models}
            value={model}
            onChange={setModel}
          />
        </div>
      </div>
    </FormDialog>
  );
}

function describeModels({ length }: string[]): string {
  return length === 0 ? 'It answers, but has no models yet.' : `It answers, and has ${length} to choose from.`;
}
