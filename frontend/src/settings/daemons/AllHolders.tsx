import { ListHolders, OffboardHolder } from '@wails/go/app/DaemonsService';
import type { fleet } from '@wails/go/models';
import { KeySquare } from 'lucide-react';
import { useState } from 'react';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  ErrorNotice,
  escapeInvisible,
  FormDialog,
  JobProgress,
  LongList,
  Names,
  Row,
  Section,
  Untrusted,
} from '../../components';
import { SignerChoice } from '../../holders/SignerChoice';
import { OutcomeDialog } from '../../reports/Outcome';

const titleOf = (holder: fleet.KeyHolder) => holder.name || holder.fingerprint;

export function AllHolders() {
  const { data: holders, error } = useLive(ListHolders);
  // Kept here, since its row is gone before the outcome has been read.
  const [leaving, setLeaving] = useState<fleet.KeyHolder>();
  return (
    <Section title="Holders" description="A holder uses the secrets of chosen agents only. Add one in an agent’s Identity tab.">
      <ErrorNotice error={error} />
      <LongList items={holders ?? []} first={50} keyOf={({ fingerprint }) => fingerprint}>
        {(holder) => (
          <Row
            icon={KeySquare}
            title={<Untrusted text={holder.name || 'Unnamed key'} />}
            description={
              <>
                <span className="mono">{holder.fingerprint}</span> · {count(holder.agents.length, 'agent')}
              </>
            }
          >
            {holder.can_sign && <Badge tone="warning">Can sign</Badge>}
            <Button size="small" aria-label={escapeInvisible(`Remove everywhere: ${titleOf(holder)}`)} onClick={() => setLeaving(holder)}>
              Remove everywhere…
            </Button>
          </Row>
        )}
      </LongList>
      {leaving && <OffboardDialog holder={leaving} onClose={() => setLeaving(undefined)} />}
    </Section>
  );
}

function OffboardDialog({ holder, onClose }: { holder: fleet.KeyHolder; onClose: () => void }) {
  const [newDids, setNewDids] = useState(false);
  const [outcome, setOutcome] = useState<fleet.Handover>();
  if (outcome) {
    return (
      <OutcomeDialog
        title="Holder removed"
        outcome={outcome}
        meanwhile="These are still under keys that the holder has seen. Each follows when it is next opened."
        onClose={onClose}
      />
    );
  }
  const signedAs = holder.agents.filter((agent) => agent.can_sign);
  return (
    <FormDialog
      danger
      title={<Untrusted text={`Remove ${titleOf(holder)} everywhere?`} />}
      description="These agents get new data keys, and their share passwords stop working. You get a list of the secrets to change."
      submitLabel="Remove"
      progress={<JobProgress job="daemon" label="Replacing keys" />}
      onSubmit={async () => setOutcome(await OffboardHolder(holder.fingerprint, newDids))}
      onClose={onClose}
    >
      <Names names={holder.agents.map(({ name, can_sign }) => (can_sign ? `${name} (can sign)` : name))} />
      {signedAs.length > 0 && <SignerChoice several={signedAs.length > 1} newDid={newDids} onChange={setNewDids} />}
    </FormDialog>
  );
}
