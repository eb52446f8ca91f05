import { ImportPhrase, PlanRestore, PreviewImport } from '@wails/go/app/RestoreService';
import type { app, fleet } from '@wails/go/models';
import { useState } from 'react';
import { parseError } from '../common/errors';
import { FormDialog, JobProgress, Notice, useToast } from '../components';
import { isStoreTrouble, KeyStoreDialog, usualStore } from '../keystore/KeyStoreDialog';
import { LeftKeys } from '../keystore/LeftBehind';
import { OutcomeDialog } from '../reports/Outcome';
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
  const [seen, setSeen] = useState<{ preview: fleet.ImportPreview; plan: app.RestorePlan }>();
  const [choosingStore, setChoosingStore] = useState(false);
  const [storeFailed, setStoreFailed] = useState(false);
  const [handover, setHandover] = useState<fleet.Handover>();
  const leavesPhrase = seen?.plan.left_behind.some(({ role }) => role === 'phrase') ?? false;

  function finish() {
    onClose();
    onRestored?.();
  }

  async function look() {
    const preview = await PreviewImport(phrase);
    setSeen({ preview, plan: await PlanRestore(preview.owner_did) });
  }

  async function restore(key_store: app.StoreChoice) {
    const result = await ImportPhrase({ phrase, key_store, leave_phrases: leavesPhrase, set_aside_settings: wayOut === 'set-aside' });
    setPhrase('');
    if (result.updated.length + result.unreached.length + result.problems.length > 0) {
      setHandover(result);
      return;
    }
    toast.success('Phrase imported');
    finish();
  }

  async function restoreInPlace() {
    try {
      await restore(usualStore);
    } catch (thrown) {
      setStoreFailed(isStoreTrouble(parseError(thrown)));
      throw thrown;
    }
  }

  if (handover) return <OutcomeDialog title="Phrase imported" outcome={handover} onClose={finish} />;
  if (!seen) {
    return (
      <FormDialog
        key="phrase"
        title="Import a recovery phrase"
        description="You will see whose it is before anything changes."
        submitLabel="Continue"
        ready={phrase.trim() !== ''}
        progress={<JobProgress job="preview" label="Trying it on your agents" />}
        onSubmit={look}
        onClose={onClose}
      >
        <PhraseField value={phrase} onChange={setPhrase} />
      </FormDialog>
    );
  }
  const { preview, plan } = seen;
  const needsStore = wayOut === 'choose-store' || plan.needs_store || storeFailed;
  const commit = preview.replaces ? 'Replace my identity' : 'Use this identity';
  const progress = <JobProgress job="handover" label="Sealing your agents" stoppable={false} />;
  if (choosingStore) {
    return (
      <KeyStoreDialog
        title="Where should your keys be kept?"
        description="They open all your agents. You can move them later."
        submitLabel={commit}
        progress={progress}
        onSubmit={restore}
        onBack={() => setChoosingStore(false)}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      key="preview"
      title="Is this you?"
      description="Compare the DID, your public identifier, with the one on your recovery sheet."
      submitLabel={needsStore ? 'Choose a key store' : commit}
      danger={preview.replaces !== ''}
      progress={progress}
      onSubmit={() => (needsStore ? setChoosingStore(true) : restoreInPlace())}
      onBack={() => setSeen(undefined)}
      onClose={onClose}
    >
      <Preview preview={preview} />
      {wayOut === 'set-aside' && (
        <Notice>The damaged settings are kept under another name. You will have to track your folders and add your providers again.</Notice>
      )}
      {plan.left_behind.length > 0 && (
        <>
          <Notice tone="warning" title="Your phrase does not bring these keys back">
            They cannot be read now. Keyward keeps a record of them, and they work again once their key store opens.
            {leavesPhrase && ' Until then, agents that are still sealed to a phrase in this list stay closed.'}
          </Notice>
          <LeftKeys keys={plan.left_behind} />
        </>
      )}
    </FormDialog>
  );
}
