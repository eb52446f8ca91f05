import { ReplaceEverywhere, SecretHolders } from '@wails/go/app/SecretsService';
import type { fleet } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { count, toggled } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import { Checkbox, ErrorNotice, FormDialog, JobProgress, LongList, Path, Untrusted } from '../../components';
import { OutcomeDialog } from '../../reports/Outcome';
import { ValueField } from './ValueField';

export function ReplaceEverywhereDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const holders = useAsync(useCallback(() => SecretHolders(name), [name]));
  const [value, setValue] = useState('');
  const [spared, setSpared] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<fleet.Outcome>();
  const paths = (holders.data ?? []).map(({ path }) => path).filter((path) => !spared.includes(path));

  async function replace() {
    setOutcome(await ReplaceEverywhere(paths, name, value));
    setValue('');
  }

  if (outcome) return <OutcomeDialog title="Secret replaced" outcome={outcome} onClose={onClose} />;
  return (
    <FormDialog
      title={<Untrusted text={`Replace ${name} everywhere`} />}
      description="These agents have a secret of that name. Untick any that uses another account."
      submitLabel={holders.data ? `Replace in ${count(paths.length, 'agent')}` : 'Replace'}
      ready={value !== '' && paths.length > 0}
      progress={<JobProgress job="replace" label="Replacing" />}
      onSubmit={replace}
      onClose={onClose}
    >
      <ValueField secretName={name} label="New value" value={value} onChange={setValue} />
      {holders.loading && <JobProgress job="holders" label="Searching your agents" />}
      <ErrorNotice error={holders.error} />
      <LongList items={holders.data ?? []} first={4}>
        {(holder) => (
          <Checkbox
            label={<Untrusted text={holder.name} />}
            description={<Path path={holder.path} />}
            checked={!spared.includes(holder.path)}
            onChange={(on) => setSpared(toggled(spared, holder.path, !on))}
          />
        )}
      </LongList>
    </FormDialog>
  );
}
