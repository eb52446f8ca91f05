import { DiscardPrivate, EndPrivate } from '@wails/go/app/PrivateService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { Notice, TextField } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ConversionDialog } from './ConversionDialog';

export function TurnOffDialog({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <ConversionDialog
      title="Turn privacy off?"
      description="Everything is decrypted, and anyone who gets the file can read its conversation and files. Its secrets stay sealed."
      submitLabel="Decrypt"
      change={(authority) => EndPrivate(path, authority)}
      done="The agent is no longer private"
      onClose={onClose}
    />
  );
}

export function DiscardDialog({ path, privacy, onClose }: { path: string; privacy: agent.Privacy; onClose: () => void }) {
  const [typed, setTyped] = useState('');
  const otherWay = (privacy.phrase && 'Your twelve words') || (privacy.escrow && 'The escrow passphrase');
  return (
    <ChangeDialog
      danger
      title="Delete what is encrypted?"
      description="A lost passphrase cannot be reset, but the agent can go on without its encrypted content. It keeps its identity, settings and secrets."
      submitLabel="Delete for good"
      ready={typed.trim().toLowerCase() === 'delete'}
      change={() => DiscardPrivate(path)}
      done="The encrypted content was deleted"
      onClose={onClose}
    >
      {otherWay && <Notice title="There is another way in">{otherWay} can be typed in place of the passphrase.</Notice>}
      <Notice tone="warning" title="This cannot be undone">
        Its conversation, messages and log are deleted{privacy.workspace && ', and its files and memory are emptied'}.
      </Notice>
      <TextField label="Type “delete” to go on" value={typed} onChange={setTyped} />
    </ChangeDialog>
  );
}
