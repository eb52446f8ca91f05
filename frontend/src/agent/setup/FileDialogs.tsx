import { ProtectFile, ReadDocument, RemoveFile, RenameFile } from '@wails/go/app/SetupService';
import type { adf } from '@wails/go/models';
import { useState } from 'react';
import { FormDialog, RadioCards, TextField, Untrusted } from '../../components';
import { BuildDialog } from './BuildDialog';

interface FileDialogProps {
  path: string;
  file: adf.FileInfo;
  onClose: () => void;
}

export function NewFileDialog({ path, onNamed, onClose }: Omit<FileDialogProps, 'file'> & { onNamed: (file: string) => void }) {
  const [name, setName] = useState('');
  const [taken, setTaken] = useState<string>();
  async function submit() {
    const document = await ReadDocument(path, name);
    if (document.version === '') {
      onClose();
      onNamed(document.path);
    } else {
      setTaken(name);
    }
  }
  return (
    <FormDialog size="small" title="New file" submitLabel="Continue" ready={name.trim() !== ''} onSubmit={submit} onClose={onClose}>
      <TextField
        label="Name"
        value={name}
        onChange={setName}
        hint="Such as notes/today.md, or lib/tools.ts for code."
        error={taken === name && 'The agent already has a file of that name.'}
      />
    </FormDialog>
  );
}

export function RenameDialog({ path, file, onClose }: FileDialogProps) {
  const [name, setName] = useState(file.path);
  return (
    <BuildDialog
      size="small"
      title={<Untrusted text={`Rename ${file.path}`} />}
      submitLabel="Rename"
      ready={name.trim() !== '' && name !== file.path}
      change={(agreed) => RenameFile(path, file.path, name, agreed)}
      done="File renamed"
      onClose={onClose}
    >
      <TextField label="Name" value={name} onChange={setName} />
    </BuildDialog>
  );
}

const protections = [
  { value: 'none', label: 'None', description: 'The agent may change it and delete it.' },
  { value: 'no_delete', label: 'Keep it', description: 'The agent may change it, and must ask you to delete it.' },
  { value: 'read_only', label: 'Read-only', description: 'The agent must ask you to change it or delete it.' },
];

export function ProtectDialog({ path, file, onClose }: FileDialogProps) {
  const [protection, setProtection] = useState(file.protection);
  return (
    <BuildDialog
      title={<Untrusted text={`Protection of ${file.path}`} />}
      description="You can always edit it yourself, and so can code that you have authorized."
      submitLabel="Save"
      change={() => ProtectFile(path, file.path, protection)}
      done="Protection saved"
      onClose={onClose}
    >
      <RadioCards label="Protection" options={protections} value={protection} onChange={setProtection} />
    </BuildDialog>
  );
}

export function RemoveFileDialog({ path, file, onClose }: FileDialogProps) {
  return (
    <BuildDialog
      size="small"
      danger
      title={<Untrusted text={`Remove ${file.path}?`} />}
      description="It is deleted for good."
      submitLabel="Remove"
      change={(agreed) => RemoveFile(path, file.path, agreed)}
      done="File removed"
      onClose={onClose}
    />
  );
}
