import { ContactCard, RotateIdentity } from '@wails/go/app/IdentityService';
import { MoveKeys } from '@wails/go/app/KeyStoreService';
import type { app, fleet } from '@wails/go/models';
import { useState } from 'react';
import { useAsync } from '../../common/useAsync';
import {
  Card,
  Checkbox,
  Did,
  DocumentDialog,
  ErrorNotice,
  FormDialog,
  JobProgress,
  MessageDialog,
  Notice,
  Row,
  useToast,
} from '../../components';
import { KeyStoreDialog } from '../../keystore/KeyStoreDialog';
import { OutcomeDialog } from '../../reports/Outcome';

export function ContactCardDialog({ ownerDid, onClose }: { ownerDid: string; onClose: () => void }) {
  const { data: card, error } = useAsync(ContactCard);
  if (error) {
    return (
      <MessageDialog title="Your contact card" closeLabel="Close" onClose={onClose}>
        <ErrorNotice error={error} />
      </MessageDialog>
    );
  }
  if (card === undefined) return null;
  return (
    <DocumentDialog
      title="Your contact card"
      description="It holds only public keys, so you can send it by any route. A copy that is shared to it opens only with your phrase."
      document={card}
      suggestedName="contact-card.json"
      onClose={onClose}
    >
      <Card>
        <Row title="The sender will see">
          <Did did={ownerDid} label="owner DID" />
        </Row>
      </Card>
    </DocumentDialog>
  );
}

export function MoveKeysDialog({ current, onClose }: { current: string; onClose: () => void }) {
  const toast = useToast();
  async function move(to: app.StoreChoice) {
    await MoveKeys(to);
    toast.success('Keys moved');
    onClose();
  }
  return (
    <KeyStoreDialog
      title="Move your keys"
      description="They are deleted from the old place once the new one has them. Your identity stays the same."
      submitLabel="Move keys"
      current={current}
      onSubmit={move}
      onClose={onClose}
    />
  );
}

export function RotateDialog({ onClose, onWriteDown }: { onClose: () => void; onWriteDown: () => void }) {
  const [newDids, setNewDids] = useState(false);
  const [handover, setHandover] = useState<fleet.Handover>();
  function finish() {
    onClose();
    onWriteDown();
  }
  if (handover) return <OutcomeDialog title="You have a new phrase" outcome={handover} onClose={finish} />;
  return (
    <FormDialog
      title="Rotate to a new phrase?"
      description={
        'You get new words and a new DID, and every agent gets new keys. ' +
        'Keyward then lists the secrets to change at their providers.'
      }
      submitLabel="Rotate"
      danger
      progress={<JobProgress job="handover" label="Sealing your agents" stoppable={false} />}
      onSubmit={async () => setHandover(await RotateIdentity(newDids))}
      onClose={onClose}
    >
      <Notice tone="warning" title="The words on your paper stop working">
        Your other computers lose access until you import the new phrase there. Copies of files that someone already has
        still open with the old one.
      </Notice>
      <Checkbox
        label="Give each agent a new DID too"
        description="Do this if someone may have the files as well: they could sign as your agents."
        checked={newDids}
        onChange={setNewDids}
      />
    </FormDialog>
  );
}
