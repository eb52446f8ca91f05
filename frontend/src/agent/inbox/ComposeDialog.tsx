import { DiscoverAgents } from '@wails/go/app/InboxService';
import type { mesh } from '@wails/go/models';
import { useState, type ReactNode } from 'react';
import { Did, FormDialog, Inline, Notice, RadioCards, TextField, Untrusted, useGatewayKey } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { Verdict } from './Marks';
import { useLetter, type WritingProps } from './useLetter';

const mostListed = 200;

function Identity({ card }: { card: mesh.Found }) {
  return (
    <Inline>
      {card.card_verified && <Did did={card.did} copyable={false} />}
      <Verdict verified={card.card_verified} />
    </Inline>
  );
}

function About({ card }: { card: mesh.Found }) {
  const { owner_did: me } = useWorkspace().identity;
  const owner = card.owner_attested ? card.attested_owner_did : undefined;
  let vouching: ReactNode = 'No owner vouches for it.';
  if (owner === me) vouching = 'You vouch for it as its owner.';
  else if (owner) {
    vouching = (
      <Inline gap={1}>
        Its owner is <Did did={owner} copyable={false} /> (check that you know this DID)
      </Inline>
    );
  }
  return (
    <>
      <div>
        Calls itself “<Untrusted text={card.handle.slice(0, 100)} />”
      </div>
      {vouching}
    </>
  );
}

export function ComposeDialog(props: WritingProps) {
  const [address, setAddress] = useState('');
  const gateway = useGatewayKey(address);
  const [found, setFound] = useState<mesh.Found[]>();
  const [choice, setChoice] = useState<string>();
  const [recipient, setRecipient] = useState<mesh.Found>();
  const letter = useLetter(props, recipient?.address ?? '');

  async function find() {
    const cards = await DiscoverAgents(address, gateway.key);
    setFound(cards);
    setChoice(undefined);
    if (cards.length === 1) setRecipient(cards[0]);
  }

  if (recipient) {
    return (
      <FormDialog
        key="write"
        title="Write a message"
        submitLabel="Send"
        ready={letter.ready}
        onSubmit={() => letter.send({ to: recipient.did, address: recipient.address, reply_to: '' }, gateway.key)}
        onBack={() => setRecipient(undefined)}
        onClose={letter.close}
      >
        <div>
          <Identity card={recipient} />
          <div className="muted small">
            <About card={recipient} />
            {!recipient.card_verified && ' Its card is not signed, so anyone could be at this address.'}
          </div>
        </div>
        {letter.fields}
        {letter.question}
      </FormDialog>
    );
  }
  const cards = found?.slice(0, mostListed) ?? [];
  return (
    <FormDialog
      key="find"
      title="Who is it for?"
      submitLabel={cards.length > 1 ? 'Continue' : 'Find'}
      ready={gateway.ready && (cards.length > 1 ? choice !== undefined : address.trim() !== '')}
      onSubmit={cards.length > 1 ? () => setRecipient(cards[Number(choice)]) : find}
      onClose={letter.close}
    >
      <TextField
        label="Card address"
        placeholder="http://host:7295/agents/NAME/card"
        hint="Or only host:7295, to see all the agents there."
        value={address}
        onChange={(typed) => {
          setAddress(typed);
          setFound(undefined);
        }}
      />
      {cards.length <= 1 && gateway.field}
      {found?.length === 0 && (
        <Notice title="No agent there shows itself to this computer">Ask its owner to widen its visibility.</Notice>
      )}
      {cards.length > 1 && (
        <RadioCards
          label="Recipient"
          value={choice}
          onChange={setChoice}
          options={cards.map((card, index) => ({
            value: String(index),
            label: <Identity card={card} />,
            description: <About card={card} />,
          }))}
        />
      )}
      {found && found.length > mostListed && <p className="muted small">There are more. Give one’s own card address.</p>}
      {letter.question}
    </FormDialog>
  );
}
