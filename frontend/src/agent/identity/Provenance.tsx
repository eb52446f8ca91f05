import type { agent } from '@wails/go/models';
import { count, day } from '../../common/format';
import { Card, Did, Section } from '../../components';
import { useWorkspace } from '../../frame/workspace';

const titles: Record<string, string> = { created: 'Created', claimed: 'Claimed', rekeyed: 'Given a new identity' };
const mostShown = 100;

export function Provenance({ steps }: { steps: agent.Step[] }) {
  const owner = useWorkspace().identity.owner_did;
  const earlier = steps.length - mostShown;
  return (
    <Section title="Provenance" description="The identities that it has had. Only a claim is proved by a signature.">
      <Card padded>
        <ol className="timeline">
          {earlier > 0 && <li className="muted">{count(earlier, 'earlier step')}</li>}
          {steps.slice(-mostShown).map(({ did, how, by, at }, index) => (
            <li key={index}>
              <div>
                <span className="row-title">{titles[how]}</span>
                {by && <> by {by === owner ? 'you' : <Did did={by} copyable={false} />}</>}
                {at && <p className="muted small">{day(at)}</p>}
              </div>
              <Did did={did} />
            </li>
          ))}
        </ol>
      </Card>
    </Section>
  );
}
