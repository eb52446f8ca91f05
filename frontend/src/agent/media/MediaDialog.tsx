import { SetMedia } from '@wails/go/app/MediaService';
import type { runner } from '@wails/go/models';
import { useState } from 'react';
import { Checkbox, SelectField, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { useModelChoice } from '../chat/useModelChoice';
import { kinds, type Kind } from './kinds';

interface MediaDialogProps {
  path: string;
  ownProviders: string[];
  /** Those to choose from: one, where a grant is changed. */
  offered: Kind[];
  grant?: runner.MediaGrant;
  onClose: () => void;
}

export function MediaDialog({ path, ownProviders, offered, grant, onClose }: MediaDialogProps) {
  const [kind, setKind] = useState(offered[0] ?? kinds[0]);
  const [voice, setVoice] = useState(grant?.voice ?? '');
  const [samples, setSamples] = useState(grant?.voice_samples ?? false);
  const choice = useModelChoice(path, ownProviders, grant ?? { provider: '', model: '' }, true);
  const speech = kind.id === 'speech';
  return (
    <ChangeDialog
      title={grant ? kind.title : 'Allow media'}
      description={`${kind.sends} It must speak OpenAI’s API.`}
      submitLabel={grant ? 'Save' : 'Allow'}
      ready={choice.ready}
      change={() => SetMedia(path, kind.id, choice.provider, choice.model, speech ? voice : '', speech && samples)}
      done="Media saved"
      onClose={onClose}
    >
      {!grant && (
        <SelectField
          label="It may"
          value={kind.id}
          options={offered.map(({ id, title }) => [id, title])}
          onChange={(id) => setKind(offered.find((one) => one.id === id) ?? kind)}
        />
      )}
      {choice.fields}
      {speech && <TextField label="Usual voice" placeholder="alloy" value={voice} onChange={setVoice} />}
      {speech && (
        <Checkbox
          label="It may ask to send a voice sample"
          description="That is a recording whose voice the provider imitates. You are asked about each one, in every mode."
          checked={samples}
          onChange={setSamples}
        />
      )}
    </ChangeDialog>
  );
}
