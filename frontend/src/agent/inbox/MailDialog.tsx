import { MarkMail, ReadMail } from '@wails/go/app/InboxService';
import type { mesh } from '@wails/go/models';
import { Archive, Reply } from 'lucide-react';
import { useCallback, useState } from 'react';
import { moment, timeOf } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { Button, Dialog, Did, ErrorNotice, Heading, Inline, MessageDialog, Notice, Untrusted } from '../../components';
import { sealMeaning } from '../private/SealMark';
import { Marks } from './Marks';
import { ReplyDialog } from './ReplyDialog';

interface MailDialogProps {
  path: string;
  id: string;
  sent: boolean;
  level: number;
  onClose: () => void;
}

export function MailDialog({ path, id, sent, level, onClose }: MailDialogProps) {
  const { data: item, error } = useAsync(useCallback(() => ReadMail(path, id, sent), [path, id, sent]));
  const [replying, setReplying] = useState(false);
  const mark = useAction(async (status: string) => {
    await MarkMail(path, id, status);
    onClose();
  });
  if (error) {
    return (
      <MessageDialog title="Message" onClose={onClose}>
        <ErrorNotice error={error} />
      </MessageDialog>
    );
  }
  if (!item) return null;
  if (replying) return <ReplyDialog path={path} item={item} level={level} onClose={onClose} />;

  const archived = item.status === 'archived';
  const footer = (
    <>
      {!sent && (
        <>
          <Button variant="ghost" className="footer-start" onClick={() => mark.run('unread')}>
            Mark as unread
          </Button>
          <Button icon={Archive} onClick={() => mark.run(archived ? 'read' : 'archived')}>
            {archived ? 'Move to Received' : 'Archive'}
          </Button>
          <Button icon={Reply} onClick={() => setReplying(true)}>
            Reply…
          </Button>
        </>
      )}
      <Button variant="primary" autoFocus onClick={onClose}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog
      size="large"
      title={sent ? 'Sent message' : 'Message'}
      description={moment(timeOf(item))}
      footer={footer}
      onClose={onClose}
    >
      <Facts item={item} sent={sent} />
      <div className="card card-padded mail-body" tabIndex={0} aria-label="Text">
        {item.subject && (
          <Heading>
            <Untrusted text={item.subject} />
          </Heading>
        )}
        <Untrusted text={item.content} multiline />
      </div>
      <ErrorNotice error={mark.error} />
    </Dialog>
  );
}

const quoted = (claim: string) => (
  <span className="muted">
    “<Untrusted text={claim.slice(0, 200)} />”
  </span>
);

/** A DID gets its picture only where a signature proves it. */
export function Facts({ item, sent }: { item: mesh.Item; sent: boolean }) {
  const proved = sent || item.verified;
  return (
    <>
      <dl className="facts">
        <dt>{sent ? 'To' : 'From'}</dt>
        <dd>
          <Inline>
            {proved ? <Did did={sent ? item.to : item.from} /> : 'Unknown sender'}
            <Marks item={item} sent={sent} />
          </Inline>
        </dd>
        {sent && (
          <>
            <dt>At</dt>
            <dd>
              <Untrusted text={item.address} />
            </dd>
          </>
        )}
        {!proved && (
          <>
            <dt>Claims to be</dt>
            <dd>{quoted(item.from)}</dd>
          </>
        )}
        {!sent && item.claimed_name && (
          <>
            <dt>Calls itself</dt>
            <dd>
              {quoted(item.claimed_name)} <span className="muted small">(anyone can use any name)</span>
            </dd>
          </>
        )}
      </dl>
      {item.seal && <p className="muted small">{sealMeaning(item.seal)}</p>}
      {!proved && (
        <Notice tone="warning" title="Nothing proves who wrote this">
          {item.inherited
            ? 'The file calls it verified, but it was not addressed to this agent’s present DID. ' +
              'Whoever had the file before could have written that.'
            : 'It has no signature that Keyward could check, so anyone could have sent it.'}
        </Notice>
      )}
    </>
  );
}
