import { Checklist } from '@wails/go/app/ChecklistService';
import type { checklist } from '@wails/go/models';
import { ListenerDialog, type Guard } from '../../agent/inbox/ListenerDialog';
import { asSentence } from '../../common/errors';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Badge, Button, Card, DialogButton, ErrorNotice, Notice, Section, Spinner, Untrusted, type Tone } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { MoveKeysDialog } from '../identity/dialogs';
import './Checklist.css';

const verdicts: { status: string; label: string; tone: Tone }[] = [
  { status: 'fail', label: 'Fails', tone: 'danger' },
  { status: 'warn', label: 'Warning', tone: 'warning' },
  { status: 'pass', label: 'Passes', tone: 'success' },
];

/** The checks that an agent's own tab can mend, which the backend's cure gives as a command. */
const curesInTabs: Record<string, { tab: string; cure: string }> = {
  signed_messages: { tab: 'security', cure: 'Under Security, turn off “Take unsigned messages”.' },
  permission_mode: { tab: 'permissions', cure: 'Under Permissions, choose a mode in which it asks you.' },
  spending_cap: { tab: 'permissions', cure: 'Under Permissions, cap its tokens for one day.' },
  native_shell: { tab: 'permissions', cure: 'Under Permissions, give it a sandboxed workspace, or none.' },
  real_screen: { tab: 'permissions', cure: 'Under Permissions, switch off its screen.' },
  voice_samples: { tab: 'permissions', cure: 'Under Permissions, change its speech so that it sends no voice samples.' },
  media: { tab: 'permissions', cure: 'Under Permissions, switch off the media that it does not need.' },
  voice_transport: { tab: 'permissions', cure: 'Under Permissions, give Voice an address that begins with wss://.' },
};

const curesAtListener: Record<string, { guard: Guard; label: string }> = {
  protect: { guard: 'tls', label: 'Set up TLS…' },
  public_url: { guard: 'tls', label: 'Set public URL…' },
  gateway: { guard: 'gateway', label: 'Set up gateway…' },
};

export function ChecklistPage() {
  const { data: report, error } = useLive(Checklist);
  const failing = report?.checks.filter(({ status }) => status === 'fail').length ?? 0;
  return (
    <Section
      title="Production checklist"
      description={
        <>
          What must hold before agents face the internet, judged for this computer. For a server, run{' '}
          <code>keyward&nbsp;doctor</code> there.
        </>
      }
    >
      <ErrorNotice error={error} />
      {!report && !error && <Spinner label="Checking" />}
      {report && (
        <>
          <Notice tone={report.safe ? 'success' : 'warning'} title={report.safe ? 'No check fails' : `${count(failing, 'check')} to mend`}>
            Public mode, in which a daemon does not start while a check fails, is {report.public_mode ? 'on' : 'off'} here.
          </Notice>
          <Card>
            {verdicts.flatMap(({ status, label, tone }) =>
              report.checks
                .filter((check) => check.status === status)
                .map((check) => (
                  <div key={check.id} className="row check">
                    <Badge tone={tone}>{label}</Badge>
                    <div className="row-text">
                      <div className="row-title">{check.title}</div>
                      {check.findings.map((finding, index) => (
                        <Finding key={index} check={check.id} finding={finding} />
                      ))}
                    </div>
                  </div>
                )),
            )}
          </Card>
        </>
      )}
    </Section>
  );
}

function Finding({ check, finding: { problem, hint, path, action } }: { check: string; finding: checklist.Finding }) {
  const { identity, overview, showAgent } = useWorkspace();
  const listed = overview.agents.some((agent) => agent.path === path);
  const inTab = listed ? curesInTabs[check] : undefined;
  const guard = curesAtListener[action];
  const movesKeys = action === 'move_keys';
  const needsReview = listed && action === 'review';
  const cure = inTab?.cure ?? (movesKeys ? 'Move your keys to a safer store.' : needsReview ? 'Open it, and review it.' : hint);
  return (
    <div className="check-finding">
      <div className="row-text small">
        <p>
          <Untrusted text={asSentence(problem)} />
        </p>
        <p className="muted">
          <Untrusted text={cure} />
        </p>
      </div>
      {movesKeys && (
        <DialogButton label="Move keys…">{(close) => <MoveKeysDialog current={identity.key_store} onClose={close} />}</DialogButton>
      )}
      {guard && <DialogButton label={guard.label}>{(close) => <ListenerDialog suggested={guard.guard} onClose={close} />}</DialogButton>}
      {listed && (
        <Button size="small" onClick={() => showAgent(path, inTab?.tab ?? 'identity')}>
          Open
        </Button>
      )}
    </div>
  );
}
