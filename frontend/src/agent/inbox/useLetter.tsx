import { ReplyAddress, SendLetter } from '@wails/go/app/InboxService';
import type { mesh } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useAsync } from '../../common/useAsync';
import { FormDialog, TextArea, TextField, useToast } from '../../components';

export interface WritingProps {
  path: string;
  /** The agent's message level. */
  level: number;
  onClose: () => void;
}

const protections = ['unsigned and not encrypted', 'signed, but not encrypted', 'signed and encrypted'];

/** Holds what is typed, across the steps of a dialog. Render `question` in each step, and leave by `close`. */
export function useLetter({ path, level, onClose }: WritingProps, to: string, firstSubject = '') {
  const toast = useToast();
  const [subject, setSubject] = useState(firstSubject);
  const [text, setText] = useState('');
  const [leaving, setLeaving] = useState(false);
  const { data: replyAddress } = useAsync(useCallback(() => ReplyAddress(path, to), [path, to]));
  const ready = text.trim() !== '';

  async function send(target: Pick<mesh.Letter, 'to' | 'address' | 'reply_to'>, gatewayKey: string) {
    const sent = await SendLetter(path, { ...target, subject, text }, gatewayKey);
    onClose();
    toast.success('Delivered', `It went ${protections[Number(sent.signed) + Number(sent.encrypted)] ?? ''}.`);
  }

  const unanswerable = replyAddress === '' ? ' It gives no address to reply to, since receiving is off or out of their reach.' : '';
  const fields = (
    <>
      <TextField label="Subject" value={subject} onChange={setSubject} autoFocus={firstSubject === ''} />
      <TextArea
        label="Message"
        rows={5}
        autoFocus={firstSubject !== ''}
        value={text}
        onChange={setText}
        hint={`It goes in the agent’s name, ${protections[level] ?? 'protected'}, as set under Security.${unanswerable}`}
      />
    </>
  );
  const question = leaving && (
    <FormDialog
      danger
      size="small"
      title="Discard this message?"
      description="It has not been sent."
      submitLabel="Discard"
      cancelLabel="Keep writing"
      onSubmit={onClose}
      onClose={() => setLeaving(false)}
    />
  );
  const close = () => (ready || subject !== firstSubject ? setLeaving(true) : onClose());
  return { fields, question, send, close, ready };
}
