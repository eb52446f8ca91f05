import { ChooseKeysFile, SecretDetails } from '@wails/go/app/SecretsService';
import type { app } from '@wails/go/models';
import { KeyRound, Plus, Search } from 'lucide-react';
import { useCallback, useDeferredValue, useMemo, useState } from 'react';
import { searchFor } from '../../common/search';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Button, Card, DialogButton, EmptyState, ErrorNotice, Inline, LongList, Section, TextField, useToast } from '../../components';
import { DiscardLocked, Dropped } from './Dropped';
import { ExportDialog } from './ExportDialog';
import { ImportDialog } from './ImportDialog';
import { RunLink } from './RunDialog';
import { SecretDialog } from './SecretDialog';
import { SecretRow } from './SecretRow';
import { Uses } from './Uses';

const fewEnoughToScan = 10;
// Each letter of a search may replace every row, so it shows no more. Nor does the tab's first frame.
const screenful = 12;

export function SecretsTab({ view: { details, secrets, dropped } }: { view: app.AgentView }) {
  const [filter, setFilter] = useState('');
  const listed = useDeferredValue(50, screenful);
  const wanted = searchFor(filter);
  const found = secrets.filter(({ name }) => wanted(name));
  const [source, setSource] = useState('');
  const choose = useAction(async () => setSource(await ChooseKeysFile()), useToast().error);
  const known = useLive(useCallback(() => SecretDetails(details.path), [details.path]));
  const knownOf = useMemo(() => new Map(known.data?.map((one) => [one.name, one])), [known.data]);
  const closed = details.credentials_locked || details.read_only;
  const actions = (
    <Inline>
      {secrets.length > 0 && (
        <DialogButton label="Export…" disabled={details.credentials_locked}>
          {(close) => <ExportDialog path={details.path} did={details.did} secrets={secrets.length} onClose={close} />}
        </DialogButton>
      )}
      <Button size="small" disabled={closed} busy={choose.busy} onClick={() => choose.run()}>
        Import…
      </Button>
      <DialogButton label="Add a secret…" variant="primary" icon={Plus} disabled={closed}>
        {(close) => <SecretDialog path={details.path} taken={secrets.map(({ name }) => name)} onClose={close} />}
      </DialogButton>
    </Inline>
  );
  const description = (
    <>
      Values are sealed in the file. Their names are not.
      {secrets.length > 0 && !details.credentials_locked && <RunLink path={details.path} />}
    </>
  );
  return (
    <>
      {dropped.length > 0 && <Dropped path={details.path} names={dropped} />}
      <Section title="Secrets" description={description} action={actions}>
        <ErrorNotice error={known.error} />
        {(secrets.length > fewEnoughToScan || filter !== '') && (
          <TextField
            label="Find a secret"
            hideLabel
            icon={Search}
            placeholder="Find a secret"
            value={filter}
            onChange={setFilter}
          />
        )}
        <LongList items={found} first={filter === '' ? listed : screenful} keyOf={({ name }) => name}>
          {(secret) => <SecretRow path={details.path} secret={secret} known={knownOf.get(secret.name)} />}
        </LongList>
        {secrets.length > 0 && found.length === 0 && (
          <p className="muted">No secret has that name. Try a part of it.</p>
        )}
        {secrets.length === 0 && (
          <Card>
            <EmptyState icon={KeyRound} title="No secrets yet">
              Add the API keys and tokens that this agent needs, or drop a .env file on this window.
            </EmptyState>
          </Card>
        )}
      </Section>
      <Uses path={details.path} wanted={wanted} />
      {details.credentials_locked && <DiscardLocked path={details.path} />}
      {source !== '' && <ImportDialog path={details.path} agentName={details.name} source={source} onClose={() => setSource('')} />}
    </>
  );
}
