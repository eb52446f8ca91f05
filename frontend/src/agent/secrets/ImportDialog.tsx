import { ImportSecrets, PreviewImport } from '@wails/go/app/SecretsService';
import type { agent } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { count, fileName, toggled } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import { Checkbox, ErrorNotice, FormDialog, LongList, MessageDialog, Notice, Path, Section, Spinner, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';

interface ImportDialogProps {
  path: string;
  agentName: string;
  /** The .env or JSON file. Only its names come to the page. */
  source: string;
  onClose: () => void;
}

const changes: Record<string, string> = {
  add: 'New.',
  replace: 'The agent has another value. Tick this to replace it for good.',
  unchanged: 'The agent has this value already.',
};

const namesOf = (list: agent.Imported[]) => list.map(({ name }) => name);

export function ImportDialog({ path, agentName, source, onClose }: ImportDialogProps) {
  const { identity } = useWorkspace();
  const preview = useAsync(useCallback(() => PreviewImport(path, source), [path, source]));
  const [ticked, setTicked] = useState<string[]>();
  const [tied, setTied] = useState<string[]>([]);
  const [notes, setNotes] = useState<string[]>();
  const listed = preview.data ?? [];
  const names = new Set(ticked ?? namesOf(listed.filter(({ change }) => change === 'add')));
  const offers = listed.filter(({ name, host, change }) => host !== '' && (names.has(name) || change === 'unchanged'));
  const ties = namesOf(offers).filter((name) => tied.includes(name));
  const skipped = listed.filter(({ name, change }) => change !== 'unchanged' && !names.has(name)).length;

  async function submit() {
    const replace = namesOf(listed.filter(({ name, change }) => change === 'replace' && names.has(name)));
    setNotes((await ImportSecrets(path, source, [...new Set([...names, ...ties])], replace, ties)).notes);
  }

  if (notes) {
    return (
      <MessageDialog
        title={names.size > 0 ? `${count(names.size, 'secret')} imported` : `${count(ties.length, 'secret')} tied`}
        onClose={onClose}
      >
        {notes.length > 0 && <Untrusted text={notes.join(' ')} />}
        <Notice tone="warning" title="The file still holds the keys in the clear">
          Delete <Path path={source} /> once you no longer need it.
          {skipped > 0 && ` It has ${count(skipped, 'value')} that you did not import.`}
          {!identity.backed_up && ' Write down your recovery phrase first: without it, losing this computer loses these keys.'}
        </Notice>
      </MessageDialog>
    );
  }
  return (
    <FormDialog
      title={<Untrusted text={`Import ${fileName(source)} into ${agentName}`} />}
      description={preview.data && 'Nothing has changed yet. The values are sealed in the agent, and are not shown here.'}
      submitLabel={names.size > 0 ? `Import ${count(names.size, 'secret')}` : 'Import'}
      ready={names.size + ties.length > 0}
      onSubmit={submit}
      onClose={onClose}
    >
      {preview.loading && <Spinner size={20} label="Reading" />}
      <ErrorNotice error={preview.error} />
      <LongList items={listed} first={50} keyOf={({ name }) => name}>
        {({ name, change, remark }) => (
          <Checkbox
            label={<Untrusted text={name} />}
            description={<Untrusted text={`${changes[change] ?? ''} ${remark}`} />}
            disabled={change === 'unchanged'}
            checked={names.has(name)}
            onChange={(on) => setTicked(toggled([...names], name, on))}
          />
        )}
      </LongList>
      {offers.length > 0 && (
        <Section
          title="Well-known keys"
          description="A key that is tied to a host can be sent there by the agent, and by programs that never see it."
        >
          <LongList items={offers} keyOf={({ name }) => name}>
            {({ name, host }) => (
              <Checkbox
                label={<Untrusted text={`Tie ${name} to ${new URL(host).host}`} />}
                checked={tied.includes(name)}
                onChange={(on) => setTied(toggled(tied, name, on))}
              />
            )}
          </LongList>
        </Section>
      )}
    </FormDialog>
  );
}
