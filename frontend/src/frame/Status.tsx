import type { fleet } from '@wails/go/models';
import {
  Bot,
  CircleHelp,
  Eye,
  KeyRound,
  Lock,
  ShieldAlert,
  ShieldCheck,
  UserRound,
  type LucideIcon,
} from 'lucide-react';
import { Badge, DidPicture, type Tone } from '../components';

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

const toReview: Look = { label: 'Needs review', tone: 'info', icon: Eye };
const looks: Record<string, Look> = {
  protected: { label: 'Protected', tone: 'success', icon: ShieldCheck },
  locked: { label: 'Local lock', tone: 'neutral', icon: Lock },
  awaits_password: { label: 'Needs its password', tone: 'warning', icon: KeyRound },
  unprotected: { label: 'Not protected', tone: 'danger', icon: ShieldAlert },
  needs_review: toReview,
  foreign: { label: 'Foreign', tone: 'warning', icon: UserRound },
};

function lookOf({ status, did }: fleet.Entry): Look {
  if (status === 'foreign' && !did) return { label: 'Unclaimed', tone: 'warning', icon: CircleHelp };
  return looks[status] ?? toReview;
}

export function StatusBadge({ agent }: { agent: fleet.Entry }) {
  const { label, ...look } = lookOf(agent);
  return <Badge {...look}>{label}</Badge>;
}

function remark(agent: fleet.Entry): string {
  if (agent.duplicate) return 'duplicate';
  if (agent.in_cycle) return 'own ancestor';
  return agent.orphan ? 'parent missing' : '';
}

/** The quieter form, for a list. */
export function StatusLine({ agent }: { agent: fleet.Entry }) {
  const { label, tone, icon: Icon } = lookOf(agent);
  return (
    <div className={`status-line tone-${tone}`}>
      <Icon size={12} strokeWidth={2.4} />
      <span className="truncate">{[label, remark(agent)].filter(Boolean).join(' · ')}</span>
    </div>
  );
}

export function AgentPicture({ did, size }: { did?: string; size: number }) {
  if (did) return <DidPicture did={did} size={size} />;
  return (
    <span className="row-icon" style={{ width: size, height: size }}>
      <Bot size={size * 0.6} />
    </span>
  );
}
