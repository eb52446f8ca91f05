import { ListMail, MarkMail } from '@wails/go/app/InboxService';
import type { app, mesh } from '@wails/go/models';
import { Inbox, PenLine, Search } from 'lucide-react';
import { useCallback, useState } from 'react';
import { moment, timeOf } from '../../common/format';
import { sameArguments, useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { useSettled } from '../../common/useSettled';
import {
  Button,
  Card,
  DialogButton,
  Did,
  EmptyState,
  ErrorNotice,
  Inline,
  Pager,
  Spinner,
  Stack,
  TextField,
  Untrusted,
  useToast,
} from '../../components';
import { ComposeDialog } from './ComposeDialog';
import './Inbox.css';
import { MailDialog } from './MailDialog';
import { Marks } from './Marks';
import { Receiving } from './Receiving';

const folders = {
  received: { label: 'Received', empty: 'With receiving on, give someone this agent’s card address.' },
  sent: { label: 'Sent', empty: 'Choose Write to send one in this agent’s name.' },
  archived: { label: 'Archived', empty: 'Open a message and archive it, and it is kept here.' },
};
type Folder = keyof typeof folders;

export function InboxTab({ view: { details, security } }: { view: app.AgentView }) {
  const { path } = details;
  const [folder, setFolder] = useState<Folder>('received');
  const [opened, setOpened] = useState<string>();
  const [typed, setTyped] = useState('');
  const search = useSettled(typed.trim());
  const markRead = useAction((id: string) => MarkMail(path, id, 'read'), useToast().error, sameArguments);
  const sent = folder === 'sent';

  function open({ id, status }: mesh.Item) {
    setOpened(id);
    if (status === 'unread' && !details.read_only) markRead.run(id);
  }

  return (
    <Receiving path={path}>
      <Stack gap={3}>
        <Inline className="inbox-bar">
          <div className="folders" role="group" aria-label="Folder">
            {(Object.keys(folders) as Folder[]).map((name) => (
              <Button key={name} size="small" variant="ghost" aria-pressed={name === folder} onClick={() => setFolder(name)}>
                {folders[name].label}
              </Button>
            ))}
          </div>
          <div className="inbox-search">
            <TextField label="Search messages" hideLabel icon={Search} placeholder="Search messages" value={typed} onChange={setTyped} />
          </div>
          <DialogButton label="Write…" variant="primary" icon={PenLine} disabled={details.read_only}>
            {(close) => <ComposeDialog path={path} level={security.message_level} onClose={close} />}
          </DialogButton>
        </Inline>
        <MailPages key={JSON.stringify([path, folder, search])} path={path} folder={folder} search={search} onOpen={open} />
      </Stack>
      {opened !== undefined && (
        <MailDialog path={path} id={opened} sent={sent} level={security.message_level} onClose={() => setOpened(undefined)} />
      )}
    </Receiving>
  );
}

interface MailPagesProps {
  path: string;
  folder: Folder;
  search: string;
  onOpen: (item: mesh.Item) => void;
}

function MailPages({ path, folder, search, onOpen }: MailPagesProps) {
  // Each page starts after a message, and so stays put while new ones arrive.
  const [starts, setStarts] = useState<string[]>([]);
  const before = starts.at(-1) ?? '';
  const { data: page, error } = useLive(useCallback(() => ListMail(path, folder, search, before), [path, folder, search, before]));
  return (
    <>
      <ErrorNotice error={error} />
      {!page && !error && search !== '' && <Spinner label="Searching" />}
      <Pager starts={starts} older={page && (page.older || null)} onChange={setStarts} />
      {page && (
        <Card>
          {page.items.map((item) => (
            <MailRow key={item.id} item={item} sent={folder === 'sent'} onOpen={() => onOpen(item)} />
          ))}
          {page.items.length === 0 && (
            <EmptyState icon={Inbox} title={search === '' ? 'No messages' : 'No message has those words'}>
              {search === '' ? folders[folder].empty : `Only ${folders[folder].label} was searched.`}
            </EmptyState>
          )}
        </Card>
      )}
    </>
  );
}

/** Its first line holds only what is proved: a claimed name or DID is never shown in the list. */
export function MailRow({ item, sent, onOpen }: { item: mesh.Item; sent: boolean; onOpen: () => void }) {
  const time = timeOf(item);
  return (
    <button type="button" className="row mail" onClick={onOpen}>
      {item.status === 'unread' && <span className="mail-unread" role="img" aria-label="Unread" />}
      <div className="mail-head">
        {sent && <span className="muted">To</span>}
        {sent || item.verified ? (
          <Did did={sent ? item.to : item.from} copyable={false} />
        ) : (
          <span className="muted">Unknown sender</span>
        )}
        <Marks item={item} sent={sent} />
        <time className="muted small" dateTime={time}>
          {moment(time)}
        </time>
      </div>
      <div className="mail-subject truncate">
        <Untrusted text={item.subject || 'No subject'} />
      </div>
      <div className="muted small truncate">
        <Untrusted text={item.content.replace(/[ \t\r\n]+/g, ' ')} />
      </div>
    </button>
  );
}
