import { ReplaceEverywhere, SecretHolders } from '@wails/go/app/SecretsService';
import type { fleet } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { count, toggled } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import { Checkbox, ErrorNotice, FormDialog, JobProgress, LongList, Path, Section, Untrusted } from '../../components';
import { OutcomeDialog } from '../../reports/Outcome';
import { ValueField } from './ValueField';

/** The holders by value, the agent at `path` and its like first. Only those are ticked at the start. */
function groupsOf(holders: fleet.Holder[], path: string) {
  const own = holders.find((holder) => holder.path === path && holder.group !== 0)?.group;
  const others = [...new Set(holders.map(({ group }) => group))].filter((group) => group !== own && group !== 0);
  return [
    { group: own, title: 'The same value as here' },
    ...others.map((group, index) => ({ group, title: others.length > 1 ? `Another value (${index + 1})` : 'Another value' })),
    { group: 0, title: 'Locked or waiting for review, so not compared' },
  ]
    .map(({ group, title }) => ({ title, same: group === own, members: holders.filter((holder) => holder.group === group) }))
    .filter(({ members }) => members.length > 0);
}

export function ReplaceEverywhereDialog({ path, name, onClose }: { path: string; name: string; onClose: () => void }) {
  const holders = useAsync(useCallback(() => SecretHolders(name), [name]));
  const [value, setValue] = useState('');
  const [chosen, setChosen] = useState<string[]>();
  const [outcome, setOutcome] = useState<fleet.Outcome>();
  const groups = groupsOf(holders.data?.holders ?? [], path);
  const spares = holders.data?.spares.length ?? 0;
  const paths = chosen ?? groups.flatMap(({ same, members }) => (same ? members.map((holder) => holder.path) : []));

  async function replace() {
    setOutcome(await ReplaceEverywhere(paths, name, value));
    setValue('');
  }

  if (outcome) return <OutcomeDialog title="Secret replaced" outcome={outcome} onClose={onClose} />;
  return (
    <FormDialog
      title={<Untrusted text={`Replace ${name} everywhere`} />}
      description="These agents have a secret of that name. Those with another value may use another account, and are not ticked."
      submitLabel={holders.data ? `Replace in ${count(paths.length, 'agent')}` : 'Replace'}
      ready={value !== '' && paths.length > 0}
      progress={<JobProgress job="replace" label="Replacing" />}
      onSubmit={replace}
      onClose={onClose}
    >
      <ValueField secretName={name} label="New value" value={value} onChange={setValue} />
      {holders.loading && <JobProgress job="holders" label="Searching your agents" />}
      <ErrorNotice error={holders.error} />
      {groups.map(({ title, members }) => (
        <Section key={title} title={title}>
          <LongList items={members} first={4}>
            {(holder) => (
              <Checkbox
                label={<Untrusted text={holder.name} />}
                description={<Path path={holder.path} />}
                checked={paths.includes(holder.path)}
                onChange={(on) => setChosen(toggled(paths, holder.path, on))}
              />
            )}
          </LongList>
        </Section>
      ))}
      {spares > 0 && <p className="muted">Left as they are: {count(spares, 'spare file')} outside your tracked folders.</p>}
    </FormDialog>
  );
}
