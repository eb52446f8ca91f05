import { Badge, Button, Card, DialogButton, Did, Notice, Row, Section } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { LeftBehind } from '../../keystore/LeftBehind';
import { RestoreDialog } from '../../restore/RestoreDialog';
import { ContactCardDialog, MoveKeysDialog, RotateDialog } from './dialogs';
import { FormerPhrases } from './FormerPhrases';

export function IdentityPage() {
  const { identity, writeDown } = useWorkspace();
  const { owner_did, backed_up, delegation_valid } = identity;
  return (
    <>
      <Section title="You">
        <Card>
          <Row title="Owner DID" description="Your public identifier. It comes from your phrase.">
            <Did did={owner_did} label="owner DID" />
          </Row>
          <Row title="Contact card" description="Lets others share an agent with you, with no password.">
            <DialogButton label="Get my card…">
              {(close) => <ContactCardDialog ownerDid={owner_did} onClose={close} />}
            </DialogButton>
          </Row>
        </Card>
      </Section>
      <Section title="Recovery phrase">
        <Card>
          <Row title="On paper" description="The words recover the keys of every agent that has no local lock.">
            <Badge tone={backed_up ? 'success' : 'warning'}>{backed_up ? 'Written down' : 'Not written down'}</Badge>
            <Button size="small" variant={backed_up ? 'secondary' : 'primary'} onClick={writeDown}>
              {backed_up ? 'Show phrase…' : 'Write down…'}
            </Button>
          </Row>
          <Row title="Use another phrase" description="From another computer, or from ADF Studio.">
            <DialogButton label="Import…">{(close) => <RestoreDialog onClose={close} />}</DialogButton>
          </Row>
          <Row title="Phrase leaked, or computer stolen?" description="Move every agent to a new phrase and new keys.">
            <DialogButton label="Rotate…">{(close) => <RotateDialog onClose={close} onWriteDown={writeDown} />}</DialogButton>
          </Row>
        </Card>
      </Section>
      <Section title="This computer">
        {identity.key_store_warning && <Notice tone="warning">{identity.key_store_warning}</Notice>}
        <Card>
          <Row title="Runtime DID" description="This computer’s identifier. Its key does the daily work, so your phrase stays put away.">
            <Did did={identity.runtime_did} label="runtime DID" />
          </Row>
          <Row
            title="Delegation"
            description={
              delegation_valid
                ? 'Your signature that this computer acts for you.'
                : 'Import your phrase again to sign for this computer.'
            }
          >
            <Badge tone={delegation_valid ? 'success' : 'danger'}>{delegation_valid ? 'Valid' : 'Not valid'}</Badge>
          </Row>
          <Row title="Key store" description={`Your phrase and keys are in ${identity.key_store_text}.`}>
            <DialogButton label="Move keys…">
              {(close) => <MoveKeysDialog current={identity.key_store} onClose={close} />}
            </DialogButton>
          </Row>
        </Card>
      </Section>
      {identity.left_behind.length > 0 && <LeftBehind keys={identity.left_behind} />}
      {identity.former_owners.length > 0 && <FormerPhrases key={owner_did} formers={identity.former_owners} />}
    </>
  );
}
