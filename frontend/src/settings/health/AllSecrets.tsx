import { ListAllSecrets } from '@wails/go/app/HealthService';
import type { fleet } from '@wails/go/models';
import { Search } from 'lucide-react';
import { useState } from 'react';
import { count } from '../../common/format';
import { searchFor } from '../../common/search';
import { useAsync } from '../../common/useAsync';
import { Badge, Card, DialogButton, ErrorNotice, JobProgress, LongList, MessageDialog, Row, TextField, Untrusted } from '../../components';

export function AllSecrets() {
  return (
    <Card>
      <Row title="Secrets in all agents" description="Which agents hold each secret, and which hold the same value.">
        <DialogButton label="List them…">{(close) => <AllSecretsDialog onClose={close} />}</DialogButton>
      </Row>
    </Card>
  );
}

/** One line for each value. Group 0 could not be opened. */
function linesOf({ holders, groups, spares }: fleet.NamedHoldings): string[] {
  const most = 20;
  const lines = [...new Set(holders.map(({ group }) => group))].slice(0, most).map((group) => {
    const names = holders.filter((holder) => holder.group === group).map(({ name }) => name);
    const who = names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
    if (group === 0) return `Locked or waiting for review, so not compared: ${who}`;
    if (groups > 1) return `Value ${group}: ${who}`;
    return names.length > 1 ? `The same value in ${who}` : who;
  });
  return spares.length > 0 ? [...lines, `${count(spares.length, 'spare file')} outside your tracked folders`] : lines;
}

function AllSecretsDialog({ onClose }: { onClose: () => void }) {
  const { data, error, loading } = useAsync(ListAllSecrets);
  const [filter, setFilter] = useState('');
  const found = data?.secrets.filter(({ name }) => searchFor(filter)(name)) ?? [];
  return (
    <MessageDialog title="Secrets in all agents" onClose={onClose}>
      <TextField label="Find a secret" hideLabel icon={Search} placeholder="Find a secret" value={filter} onChange={setFilter} />
      {loading && <JobProgress job="secrets" label="Searching your agents" />}
      <ErrorNotice error={error} />
      <LongList items={found} first={50} keyOf={({ name }) => name}>
        {(one) => (
          <Row title={<Untrusted text={one.name} />} description={<Untrusted text={linesOf(one).join('\n')} multiline />}>
            {one.groups > 1 && <Badge>{count(one.groups, 'value')}</Badge>}
          </Row>
        )}
      </LongList>
      {data && found.length === 0 && <p className="muted">No agent has such a secret. An agent’s Secrets tab adds them.</p>}
      {data && data.problems.length > 0 && <p className="muted">{count(data.problems.length, 'file')} could not be searched.</p>}
    </MessageDialog>
  );
}
