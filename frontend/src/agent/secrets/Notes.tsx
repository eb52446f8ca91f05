import { NoteSecret, RenameSecret } from '@wails/go/app/SecretsService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { day } from '../../common/format';
import { TextArea, TextField, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

/** What is known about a secret, under its name. */
export function Known({ note, expires, expiry, hosts, last_used }: agent.SecretDetails) {
  const facts = [
    hosts.length > 0 && `Tied to ${hosts.map((origin) => origin.replace(/^https:\/\//, '')).join(', ')}`,
    // With no zone, the date stays the same day everywhere.
    expires && `${expiry === 'expired' ? 'Expired' : 'Expires'} ${day(`${expires}T12:00`)}`,
    last_used && `Last used ${day(last_used)}`,
  ].filter(Boolean);
  return [note, facts.join(' · ')].map(
    (line, index) =>
      line !== '' && (
        <div key={index}>
          <Untrusted text={line} multiline />
        </div>
      ),
  );
}

export function NoteDialog({ path, known, onClose }: { path: string; known: agent.SecretDetails; onClose: () => void }) {
  const [expires, setExpires] = useState(known.expires ?? '');
  const [note, setNote] = useState(known.note);
  return (
    <ChangeDialog
      title={<Untrusted text={`Note on ${known.name}`} />}
      description="The note is sealed like the secret, and stays out of shared copies."
      submitLabel="Save"
      change={() => NoteSecret(path, known.name, expires, note)}
      done="Note saved"
      onClose={onClose}
    >
      <TextField
        label="Expires"
        placeholder="2030-12-31"
        value={expires}
        onChange={setExpires}
        hint="Health reminds you from 30 days before. Replacing the secret clears the date."
      />
      <TextArea label="Note" rows={3} value={note} onChange={setNote} />
    </ChangeDialog>
  );
}

export function RenameDialog({ path, name, onClose }: { path: string; name: string; onClose: () => void }) {
  const [wanted, setWanted] = useState(name);
  return (
    <ChangeDialog
      title={<Untrusted text={`Rename ${name}`} />}
      description="Its hosts, its note and whether code can read it go along. Programs and code that ask for the old name no longer get it."
      submitLabel="Rename"
      ready={wanted.trim() !== '' && wanted.trim() !== name}
      change={() => RenameSecret(path, name, wanted)}
      done="Secret renamed"
      onClose={onClose}
    >
      <TextField label="New name" value={wanted} onChange={setWanted} />
    </ChangeDialog>
  );
}
