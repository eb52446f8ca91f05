import { SetAllowList, SetBlockList, SetVisibility } from '@wails/go/app/SecurityService';
import type { app, custody } from '@wails/go/models';
import { useState } from 'react';
import { count } from '../../common/format';
import { Card, DialogButton, RadioCards, Row, Section, TextArea } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

const nobody = { value: 'off', label: 'Nobody', description: 'It takes no messages, and shows no card.' };
const scopes = [
  nobody,
  { value: 'directory', label: 'Its folder', description: 'Only the agents that are kept beside it.' },
  { value: 'localhost', label: 'This computer', description: 'Any program or agent on this computer.' },
  { value: 'lan', label: 'The local network', description: 'Also other computers at home or in the office.' },
  { value: 'public', label: 'Anywhere', description: 'Anyone who can reach the listener.' },
];

export function Audience({ path, audience: { visibility, allowed, blocked } }: { path: string; audience: app.Audience }) {
  const scope = scopes.find(({ value }) => value === visibility) ?? nobody;
  const blocking = blocked.length === 0 ? 'Nobody is blocked.' : `${count(blocked.length, 'agent')} blocked.`;
  return (
    <Section title="Who can write to it">
      <Card>
        <Row title={`Visible to: ${scope.label}`} description={scope.description}>
          <DialogButton label="Change visibility…">
            {(close) => <VisibilityDialog path={path} now={scope.value} onClose={close} />}
          </DialogButton>
        </Row>
        <Row
          title="Allow list"
          description={
            allowed.length === 0 ? 'Empty, so any sender is let in.' : `Only ${count(allowed.length, 'agent')}, by signature.`
          }
        >
          <DialogButton label="Edit allow list…">
            {(close) => (
              <ListDialog
                title="Allow list"
                description="If it names anyone, the agent takes only messages that they have signed."
                dids={allowed}
                save={(dids) => SetAllowList(path, dids)}
                onClose={close}
              />
            )}
          </DialogButton>
        </Row>
        <Row title="Block list" description={allowed.length > 0 ? 'Not used while there is an allow list.' : blocking}>
          <DialogButton label="Edit block list…">
            {(close) => (
              <ListDialog
                title="Block list"
                description="Messages from these are refused. A sender can take a new DID, so an allow list is stronger."
                dids={blocked}
                save={(dids) => SetBlockList(path, dids)}
                onClose={close}
              />
            )}
          </DialogButton>
        </Row>
      </Card>
    </Section>
  );
}

function VisibilityDialog({ path, now, onClose }: { path: string; now: string; onClose: () => void }) {
  const [scope, setScope] = useState(now);
  return (
    <ChangeDialog
      title="Who can see it and write to it?"
      submitLabel="Save"
      change={() => SetVisibility(path, scope)}
      done="Saved"
      onClose={onClose}
    >
      <RadioCards label="Visibility" options={scopes} value={scope} onChange={setScope} />
    </ChangeDialog>
  );
}

interface ListDialogProps {
  title: string;
  description: string;
  dids: string[];
  save: (dids: string[]) => Promise<custody.Report>;
  onClose: () => void;
}

function ListDialog({ dids, save, ...dialog }: ListDialogProps) {
  const [text, setText] = useState(dids.join('\n'));
  const lines = text.split('\n').map((line) => line.trim());
  const wrong = lines.findIndex((line) => line !== '' && !dids.includes(line) && !/^did:\w+:[\w.:%-]+$/.test(line));
  return (
    <ChangeDialog
      {...dialog}
      submitLabel="Save"
      ready={wrong < 0}
      change={() => save([...new Set(lines.filter(Boolean))])}
      done="Saved"
    >
      <TextArea
        label="Agents’ DIDs, one on each line"
        mono
        rows={6}
        placeholder="did:key:z6Mk…"
        value={text}
        onChange={setText}
        error={wrong >= 0 && `Line ${wrong + 1} is not a DID.`}
      />
    </ChangeDialog>
  );
}
