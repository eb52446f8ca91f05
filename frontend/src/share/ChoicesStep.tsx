import { CardOwner } from '@wails/go/app/SharingService';
import type { agent } from '@wails/go/models';
import { Contact, KeyRound, ShieldOff } from 'lucide-react';
import { useCallback } from 'react';
import { toggled } from '../common/format';
import { advise } from '../common/cures';
import { useAsync } from '../common/useAsync';
import {
  Button,
  Card,
  Checkbox,
  Did,
  DocumentField,
  LongList,
  NewPasswordField,
  RadioCards,
  Row,
  StudioWarning,
  Untrusted,
  type NewPassword,
} from '../components';
import type { ShareChoices } from './request';

interface ChoicesStepProps {
  secrets: string[];
  privacy: agent.Privacy;
  choices: ShareChoices;
  password: NewPassword;
  onChange: (choices: ShareChoices) => void;
}

export function ChoicesStep({ secrets, privacy, choices, password, onChange }: ChoicesStepProps) {
  const { method, leftOut } = choices;
  const disabled = secrets.length === 0;
  const chosen = secrets.filter((name) => !leftOut.includes(name)).length;
  function includePrivate(withPrivate: boolean) {
    onChange({ ...choices, withPrivate, method: withPrivate || !disabled ? 'password' : 'none' });
  }
  return (
    <>
      <div className="share-methods">
        <RadioCards
          label="Who can open its secrets"
          value={method}
          onChange={(value) => onChange({ ...choices, method: value, withPrivate: choices.withPrivate && value === 'password' })}
          options={[
            {
              value: 'password',
              icon: KeyRound,
              label: 'With a password',
              description: 'Whoever knows it gets the secrets.',
              disabled: disabled && !choices.withPrivate,
            },
            {
              value: 'card',
              icon: Contact,
              label: 'To a contact card',
              description: 'Only that person gets the secrets.',
              disabled,
            },
            { value: 'none', icon: ShieldOff, label: 'Without secrets', description: 'They bring their own keys.' },
          ]}
        />
      </div>
      {method === 'password' && <NewPasswordField label="Password for the copy" password={password} />}
      {method === 'password' && <StudioWarning password={password} />}
      {method === 'card' && <CardField card={choices.card} onChange={(card) => onChange({ ...choices, card })} />}
      {method !== 'none' && !disabled && (
        <details>
          <summary>
            Choose secrets ({chosen} of {secrets.length})
          </summary>
          <LongList items={secrets}>
            {(name) => (
              <Checkbox
                label={<Untrusted text={name} />}
                checked={!leftOut.includes(name)}
                onChange={(on) => onChange({ ...choices, leftOut: toggled(leftOut, name, !on) })}
              />
            )}
          </LongList>
          {chosen === 0 && <p className="muted small">Tick at least one, or share without secrets.</p>}
        </details>
      )}
      {privacy.state !== 'off' && (
        <Checkbox
          label="Include what is encrypted"
          description={
            `Its history${privacy.workspace ? ', files and memory' : ''}, under the copy’s password. Otherwise the copy goes without.`
          }
          checked={choices.withPrivate}
          onChange={includePrivate}
        />
      )}
      <Checkbox
        label="Leave out its history"
        description="The conversation, inbox, outbox, audit records, tasks and logs."
        checked={choices.noHistory}
        onChange={(noHistory) => onChange({ ...choices, noHistory })}
      />
    </>
  );
}

function CardField({ card, onChange }: { card: string; onChange: (card: string) => void }) {
  const owner = useAsync(useCallback(async () => (card.trim() === '' ? '' : CardOwner(card)), [card]));
  if (owner.data) {
    return (
      <Card>
        <Row title="This card belongs to" description="Check with them that it is their DID.">
          <Did did={owner.data} label="recipient’s DID" />
          <Button size="small" onClick={() => onChange('')}>
            Use another
          </Button>
        </Row>
      </Card>
    );
  }
  return (
    <DocumentField
      label="Contact card"
      value={card}
      onChange={onChange}
      error={owner.error && <Untrusted text={`${owner.error.message} ${advise(owner.error).text}`} />}
      hint="The recipient finds theirs in Settings, under Identity."
    />
  );
}
