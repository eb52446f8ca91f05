import { ImportPhrase, PreviewImport } from '@wails/go/app/RestoreService';
import type { fleet } from '@wails/go/models';
import { useState } from 'react';
import { FormDialog, JobProgress, Notice, Section, useToast } from '../components';
import { OutcomeDialog } from '../reports/Outcome';
import { KeyStoreChoice } from './KeyStoreChoice';
import { PhraseField } from './PhraseField';
import { Preview } from './Preview';

/** How an import gets a profile going that does not start. */
export type WayOut = 'same-store' | 'choose-store' | 'set-aside';

interface RestoreDialogProps {
  wayOut?: WayOut;
  onClose: () => void;
  onRestored?: () => void;
}

export function RestoreDialog({ wayOut = 'same-store', onClose, onRestored }: RestoreDialogProps) {
  const toast = useToast();
  const [phrase, setPhrase] = useState('');
  const [store, setStore] = useState('');
  const [preview, setPreview] = useState<fleet.ImportPreview>();
  const [handover, setHandover] = useState<fleet.Handover>();

  function finish() {
    onClose();
    onRestored?.();
  }

  async function restore() {
    const result = await ImportPhrase({ phrase, key_store: store, set_aside_settings: wayOut === 'set-aside' });
    setPhrase('');
    if (result.updated.length + result.unreached.length + result.problems.length > 0) {
      setHandover(result);
      return;
    }
    toast.success('Phrase imported');
    finish();
  }

  if (handover) return <OutcomeDialog title="Phrase imported" outcome={handover} onClose={finish} />;
  if (!preview) {
    return (
      <FormDialog
        key="phrase"
        title="Import a recovery phrase"
        description="You will see whose it is before anything changes."
        submitLabel="Continue"
        ready={phrase.trim() !== ''}
        progress={<JobProgress job="preview" label="Trying it on your agents" />}
        onSubmit={async () => setPreview(await PreviewImport(phrase))}
        onClose={onClose}
      >
        <PhraseField value={phrase} onChange={setPhrase} />
      </FormDialog>
    );
  }
  return (
    <FormDialog
      key="preview"
      title="Is this you?"
      description="Compare the DID, your public identifier, with the one on your recovery sheet."
      submitLabel={preview.replaces ? 'Replace my identity' : 'Use this identity'}
      danger={preview.replaces !== ''}
      ready={wayOut !== 'choose-store' || store !== ''}
      progress={<JobProgress job="handover" label="Sealing your agents" stoppable={false} />}
      onSubmit={restore}
      onBack={() => setPreview(undefined)}
      onClose={onClose}
    >
      <Preview preview={preview} />
      {wayOut === 'set-aside' && (
        <Notice>The damaged settings are kept under another name. You will have to track your folders again.</Notice>
      )}
      {wayOut === 'choose-store' && (
        <Section title="Where to keep your keys">
          <KeyStoreChoice value={store} onChange={setStore} />
        </Section>
      )}
    </FormDialog>
  );
}
