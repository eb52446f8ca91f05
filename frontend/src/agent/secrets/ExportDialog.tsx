import { ExportSecrets } from '@wails/go/app/SecretsService';
import { useState } from 'react';
import { count, fileName } from '../../common/format';
import { FormDialog, RadioCards } from '../../components';
import { useReport } from '../../reports/Reports';

export function ExportDialog({ path, did, secrets, onClose }: { path: string; did: string; secrets: number; onClose: () => void }) {
  const [format, setFormat] = useState<'dotenv' | 'json'>('dotenv');
  const tell = useReport();
  async function save() {
    const exported = await ExportSecrets(path, did, format);
    if (exported.path === '') return;
    onClose();
    tell(`Exported to ${fileName(exported.path)}`, exported.report);
  }
  return (
    <FormDialog
      title={`Export ${count(secrets, 'secret')} in the clear?`}
      description="Anyone who gets the file can use them, and Keyward cannot take them back. For a person, share a copy instead."
      submitLabel="Choose where to save…"
      danger
      onSubmit={save}
      onClose={onClose}
    >
      <RadioCards
        label="Format"
        value={format}
        onChange={setFormat}
        options={[
          { value: 'dotenv', label: 'A .env file', description: 'NAME=value on each line, for a shell and most tools.' },
          { value: 'json', label: 'JSON', description: 'One object of names and values.' },
        ]}
      />
    </FormDialog>
  );
}
