import { PutProvider } from '@wails/go/app/ProvidersService';
import type { runner } from '@wails/go/models';
import { useState } from 'react';
import { FormDialog, PasswordField, RadioCards, TextField, useToast } from '../../components';
import './Providers.css';

const compatible = 'openai-compatible';
const types = [
  { value: 'anthropic', label: 'Anthropic' },
  { value: 'openai', label: 'OpenAI' },
  { value: 'openrouter', label: 'OpenRouter' },
  { value: compatible, label: 'OpenAI-compatible' },
];

export function describeProvider({ type, base_url, default_model, has_key }: runner.Provider): string {
  const where = base_url || (types.find(({ value }) => value === type)?.label ?? type);
  return [where, default_model, has_key ? 'Key saved' : 'No key'].filter(Boolean).join(' · ');
}

interface ProviderDialogProps {
  /** The names that adding must not overwrite. */
  taken: string[];
  onAdded?: (id: string) => void;
  onClose: () => void;
}

export function ProviderDialog({ taken, onAdded, onClose }: ProviderDialogProps) {
  const toast = useToast();
  const [type, setType] = useState('anthropic');
  const [name, setName] = useState('');
  const [address, setAddress] = useState('');
  const [model, setModel] = useState('');
  const [key, setKey] = useState('');
  const id = name.trim() || type;
  const custom = type === compatible;

  async function add() {
    await PutProvider({ id, type, base_url: custom ? address : '', default_model: model, has_key: false }, key.trim());
    onAdded?.(id);
    onClose();
    toast.success('Provider added');
  }

  return (
    <FormDialog
      title="Add a provider"
      submitLabel="Add"
      ready={!taken.includes(id) && (custom ? address : key).trim() !== ''}
      onSubmit={add}
      onClose={onClose}
    >
      <div className="provider-form">
        <RadioCards label="Type" options={types} value={type} onChange={setType} />
        {custom && (
          <TextField
            label="Address"
            placeholder="http://localhost:11434/v1"
            hint="For Ollama, llama.cpp and the like. A local one may need no key."
            value={address}
            onChange={setAddress}
          />
        )}
        <PasswordField label="API key" value={key} onChange={setKey} />
        <div className="provider-pair">
          <TextField
            label="Name"
            placeholder={type}
            value={name}
            onChange={setName}
            error={taken.includes(id) && 'You have one of that name.'}
          />
          <TextField label="Default model" placeholder="Optional" value={model} onChange={setModel} />
        </div>
      </div>
    </FormDialog>
  );
}
