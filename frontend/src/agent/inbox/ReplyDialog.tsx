import type { mesh } from '@wails/go/models';
import { useState } from 'react';
import { FormDialog, Notice, TextField, useGatewayKey } from '../../components';
import { useLetter, type WritingProps } from './useLetter';

export function ReplyDialog({ item, ...props }: WritingProps & { item: mesh.Item }) {
  const [address, setAddress] = useState(item.address);
  const letter = useLetter(props, address, `Re: ${item.subject.replace(/^(re: *)+/i, '').slice(0, 200)}`.trim());
  const gateway = useGatewayKey(address);
  const cautions = [
    !item.verified && 'The message was unverified, so nothing proves who will get your reply.',
    item.encrypted && props.level < 2 && 'It came encrypted, but your reply will not be.',
  ];
  return (
    <FormDialog
      size="large"
      title="Reply"
      description={cautions.filter(Boolean).join(' ')}
      submitLabel="Send"
      ready={letter.ready && gateway.ready && address.trim() !== ''}
      onSubmit={() => letter.send({ to: '', address, reply_to: item.id }, gateway.key)}
      onClose={letter.close}
    >
      <TextField
        label="Address"
        value={address}
        onChange={setAddress}
        hint={item.address ? 'The sender chose this address.' : 'The sender gave none. Enter its card address.'}
      />
      {letter.fields}
      {gateway.field}
      {gateway.key !== '' && address === item.address && (
        <Notice tone="warning">Whoever is at the sender’s address gets this key. Check that the key is for that address.</Notice>
      )}
      {letter.question}
    </FormDialog>
  );
}
