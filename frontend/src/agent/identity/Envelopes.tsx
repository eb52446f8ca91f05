import type { agent } from '@wails/go/models';
import { CircleHelp, KeyRound, KeySquare, Laptop, Lock, Monitor, Server, UserRound, Users, type LucideIcon } from 'lucide-react';
import { Badge, Card, Row, Section, Untrusted, type Tone } from '../../components';

const contents: Record<string, { title: string; holds: string }> = {
  identity: { title: 'Identity', holds: 'Its signing key' },
  credentials: { title: 'Credentials', holds: 'Its secrets' },
};

const states: Record<string, { label: string; tone: Tone }> = {
  unlocked: { label: 'Protected', tone: 'success' },
  locked: { label: 'Needs its password', tone: 'warning' },
  foreign: { label: 'Foreign', tone: 'warning' },
  absent: { label: 'Not protected', tone: 'danger' },
};

interface Holder {
  icon: LucideIcon;
  label: string;
  how?: string;
}

const unknown: Holder = { icon: CircleHelp, label: 'An unknown kind of key' };
const holders: Record<string, Holder> = {
  you: { icon: UserRound, label: 'You', how: 'with your phrase' },
  this_computer: { icon: Laptop, label: 'This computer', how: 'with its own key' },
  other_computer: { icon: Monitor, label: 'Another computer' },
  unverified: { icon: CircleHelp, label: 'Unverified, perhaps ADF Studio' },
  daemon: { icon: Server, label: 'A daemon' },
  holder: { icon: KeySquare, label: 'A holder' },
  password: { icon: KeyRound, label: 'Anyone', how: 'with the password' },
  someone_else: { icon: Users, label: 'Someone else' },
};

function Slot({ slot }: { slot: agent.Slot }) {
  const { icon: Icon, label, how } = holders[slot.holder] ?? unknown;
  return (
    <li>
      <Icon size={15} />
      {label}
      <span className="muted small truncate">
        <Untrusted text={how ?? (slot.name || (slot.label && `…${slot.label.slice(-8)}`))} />
      </span>
    </li>
  );
}

function Envelope({ envelope }: { envelope: agent.Envelope }) {
  const state = states[envelope.state];
  const content = contents[envelope.name];
  return (
    <Card>
      <div className="envelope-flap">
        <div>
          <h3>{content?.title}</h3>
          <p className="muted small">{content?.holds}</p>
        </div>
        <Badge tone={state?.tone}>{state?.label}</Badge>
      </div>
      <ul className="slots">
        {envelope.slots.map((slot, index) => (
          <Slot key={index} slot={slot} />
        ))}
      </ul>
    </Card>
  );
}

export function Envelopes({ details }: { details: agent.Details }) {
  return (
    <Section
      title="Who can open this?"
      description={!details.local_lock && 'Its keys are sealed in two envelopes inside the file.'}
    >
      {details.local_lock ? (
        <Card>
          <Row
            icon={Lock}
            title="Only someone with the lock password"
            description="Neither your phrase nor this computer opens it."
          />
        </Card>
      ) : (
        <div className="envelopes">
          {details.envelopes.map((envelope) => (
            <Envelope key={envelope.name} envelope={envelope} />
          ))}
        </div>
      )}
    </Section>
  );
}
