import { SetVoice } from '@wails/go/app/VoiceService';
import type { app, voice } from '@wails/go/models';
import { useState } from 'react';
import { Checkbox, PasswordField, SelectField, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { lengthOf } from './length';

const usualSeconds = 600;
const offeredSeconds = [120, 300, usualSeconds, 1800, 3600, 14400];

export function VoiceDialog({ path, status, onClose }: { path: string; status: voice.Status; onClose: () => void }) {
  const [request, setRequest] = useState<app.VoiceRequest>({
    url: status.url,
    api_key: status.api_key,
    api_secret: '',
    max_seconds: status.max_seconds || usualSeconds,
    video: status.video,
    new_worker_key: false,
  });
  const set = (changed: Partial<app.VoiceRequest>) => setRequest((before) => ({ ...before, ...changed }));
  const lengths = [...new Set([...offeredSeconds, status.max_seconds || usualSeconds])].sort((a, b) => a - b);
  const filled = (text: string) => text.trim() !== '';
  return (
    <ChangeDialog
      title={status.url ? 'Change voice' : 'Set up voice'}
      description={status.url ? 'A change ends a live session.' : 'These three are in the settings of your LiveKit project or server.'}
      submitLabel="Save"
      ready={filled(request.url) && filled(request.api_key) && (status.has_secret || filled(request.api_secret))}
      change={() => SetVoice(path, request)}
      done="Voice saved"
      onClose={onClose}
    >
      <TextField label="LiveKit address" placeholder="wss://name.livekit.cloud" value={request.url} onChange={(url) => set({ url })} />
      <TextField label="API key" value={request.api_key} onChange={(key) => set({ api_key: key })} />
      <PasswordField
        label="API secret"
        placeholder={status.has_secret ? 'Leave empty to keep the stored one' : undefined}
        value={request.api_secret}
        onChange={(secret) => set({ api_secret: secret })}
      />
      <SelectField
        label="End a session after"
        value={String(request.max_seconds)}
        options={lengths.map((seconds) => [String(seconds), lengthOf(seconds)])}
        onChange={(seconds) => set({ max_seconds: Number(seconds) })}
      />
      <Checkbox label="The caller may also send a camera or a screen" checked={request.video} onChange={(video) => set({ video })} />
      {status.url !== '' && (
        <Checkbox
          label="Give its worker a new key"
          description="The worker is your program that speaks for the agent. Its key is the secret livekit:workerKey."
          checked={request.new_worker_key}
          onChange={(renew) => set({ new_worker_key: renew })}
        />
      )}
    </ChangeDialog>
  );
}
