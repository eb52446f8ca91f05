import type { app } from '@wails/go/models';
import { KeyRound, Plus, Search } from 'lucide-react';
import { useState } from 'react';
import { searchFor } from '../../common/search';
import { Card, DialogButton, EmptyState, LongList, Section, TextField } from '../../components';
import { DiscardLocked, Dropped } from './Dropped';
import { SecretDialog } from './SecretDialog';
import { SecretRow } from './SecretRow';
import { Uses } from './Uses';

const fewEnoughToScan = 10;

export function SecretsTab({ view: { details, secrets, dropped } }: { view: app.AgentView }) {
  const [filter, setFilter] = useState('');
  const found = secrets.filter(({ name }) => searchFor(filter)(name));
  const add = (
    <DialogButton
      label="Add a secret…"
      variant="primary"
      icon={Plus}
      disabled={details.credentials_locked || details.read_only}
    >
      {(close) => <SecretDialog path={details.path} taken={secrets.map(({ name }) => name)} onClose={close} />}
    </DialogButton>
  );
  return (
    <>
      {dropped.length > 0 && <Dropped path={details.path} names={dropped} />}
      <Section title="Secrets" description="Values are sealed in the file. Their names are not." action={add}>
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
        <LongList items={found} first={50} keyOf={({ name }) => name}>
          {(secret) => <SecretRow path={details.path} secret={secret} />}
        </LongList>
        {secrets.length > 0 && found.length === 0 && (
          <p className="muted">No secret has that name. Try a part of it.</p>
        )}
        {secrets.length === 0 && (
          <Card>
            <EmptyState icon={KeyRound} title="No secrets yet">
              Add the API keys and tokens that this agent needs.
            </EmptyState>
          </Card>
        )}
      </Section>
      <Uses path={details.path} wanted={searchFor(filter)} />
      {details.credentials_locked && <DiscardLocked path={details.path} />}
    </>
  );
}
