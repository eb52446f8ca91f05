import { RemoveHolder } from '@wails/go/app/SharingService';
import type { agent, custody } from '@wails/go/models';
import { useState } from 'react';
import { Badge, Button, DialogButton, escapeInvisible, LongList, Notice, Row, Untrusted } from '../../components';
import { AddHolderDialog } from '../../holders/AddHolderDialog';
import { SignerChoice } from '../../holders/SignerChoice';
import { ChangeDialog } from '../ChangeDialog';
import { SetupSection } from '../setup/SetupSection';

const titleOf = (holder: custody.KeyHolder) => holder.name || holder.fingerprint;

export function Holders({ details }: { details: agent.Details }) {
  const [removing, setRemoving] = useState<custody.KeyHolder>();
  const closed = details.local_lock || details.credentials_locked;
  if (closed && details.holders.length === 0) return null;
  const unused = details.holders.length === 0;
  const add = (
    <DialogButton label="Add a holder…" disabled={closed}>
      {(close) => <AddHolderDialog details={details} onClose={close} />}
    </DialogButton>
  );
  const meaning = unused ? 'None. Let a server or a teammate use its secrets.' : 'Servers, CI jobs and teammates that use its secrets.';
  const description = closed ? 'None can open this file while it is locked.' : meaning;
  return (
    <SetupSection title="Holders" description={description} unused={unused} action={add}>
      <LongList items={details.holders} first={20} keyOf={({ fingerprint }) => fingerprint}>
        {(holder) => (
          <Row
            title={<Untrusted text={holder.name || 'Unnamed key'} />}
            description={
              <span className="mono">
                <Untrusted text={holder.fingerprint} />
              </span>
            }
          >
            {holder.all_agents && <Badge>Trusted daemon</Badge>}
            {holder.can_sign && <Badge tone="warning">Can sign</Badge>}
            <Button size="small" aria-label={escapeInvisible(`Remove ${titleOf(holder)}`)} onClick={() => setRemoving(holder)}>
              Remove…
            </Button>
          </Row>
        )}
      </LongList>
      {removing && <RemoveDialog details={details} holder={removing} onClose={() => setRemoving(undefined)} />}
    </SetupSection>
  );
}

function RemoveDialog({ details, holder, onClose }: { details: agent.Details; holder: custody.KeyHolder; onClose: () => void }) {
  const [newDid, setNewDid] = useState(false);
  const elsewhere = holder.all_agents ? 'It stays trusted with your other agents.' : 'It keeps any other agent that you gave it.';
  return (
    <ChangeDialog
      danger
      title={<Untrusted text={`Remove ${titleOf(holder)}?`} />}
      description="This agent gets new data keys. Copies that the holder already has still open, so you get a list of secrets to change."
      submitLabel="Remove"
      change={() => RemoveHolder(details.path, holder.fingerprint, newDid)}
      done="Holder removed"
      onClose={onClose}
    >
      {details.new_key_costs.length > 0 && (
        <Notice tone="warning">
          <Untrusted text={details.new_key_costs.join(' ')} />
        </Notice>
      )}
      {holder.can_sign && <SignerChoice newDid={newDid} onChange={setNewDid} />}
      <p className="muted small">{elsewhere} To remove it from all of them, go to Daemons, in Settings.</p>
    </ChangeDialog>
  );
}
