import { NewConversation, SendChat, SwitchOn } from '@wails/go/app/ChatService';
import type { app } from '@wails/go/models';
import { MessageSquare } from 'lucide-react';
import { useLayoutEffect, useRef, useState } from 'react';
import { inSentences } from '../../common/errors';
import { useAction } from '../../common/useAction';
import { Button, DialogButton, EmptyState, ErrorNotice, Notice, Spinner, Untrusted, useToast } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { modeName } from '../permissions/modes';
import { useChange } from '../useChange';
import { Approval } from './Approval';
import './Chat.css';
import { Composer } from './Composer';
import { ChatEntry } from './Entry';
import { ModelDialog, ModelProblem } from './Model';
import { useChat } from './useChat';

const pageSize = 100;

export function ChatTab({ view }: { view: app.AgentView }) {
  const { chat, error } = useChat(view.details.path);
  return chat ? <Conversation path={view.details.path} chat={chat} /> : <ErrorNotice error={error} />;
}

function Conversation({ path, chat: { overview, history, turn } }: { path: string; chat: app.Chat }) {
  const entries = [...history.entries, ...turn.entries];
  const [start, setStart] = useState(Math.max(entries.length - pageSize, 0));
  if (start > 0 && start >= entries.length) setStart(0);
  const [question] = turn.questions;

  // It follows the end of the conversation, unless the reader has scrolled away and nothing is asked.
  const log = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (question?.id) following.current = true;
  }, [question?.id]);
  useLayoutEffect(() => {
    if (following.current && log.current) log.current.scrollTop = log.current.scrollHeight;
  }, [turn.version]);

  function send(words: string) {
    following.current = true;
    return SendChat(path, words);
  }

  return (
    <div className="chat">
      <div className="chat-bar">
        <p className="muted small truncate">
          <Untrusted text={overview.problem ? 'No model' : `${overview.model} at ${overview.provider}`} />
          {` · ${modeName(overview.permissions.mode)}`}
        </p>
        <DialogButton label="Model…" variant="ghost">
          {(close) => <ModelDialog path={path} overview={overview} onClose={close} />}
        </DialogButton>
        <DialogButton label="New conversation…" variant="ghost" disabled={turn.running || entries.length === 0}>
          {(close) => (
            <ChangeDialog
              size="small"
              danger
              title="Start a new conversation?"
              description="This one is deleted for good, and so is what you allowed for it. The agent’s files and memory stay."
              submitLabel="Delete and start anew"
              change={() => NewConversation(path)}
              done="Conversation deleted"
              onClose={close}
            />
          )}
        </DialogButton>
      </div>
      <div
        ref={log}
        className="chat-log"
        role="log"
        aria-label="Conversation"
        aria-busy={turn.running && !question}
        tabIndex={0}
        onScroll={({ currentTarget: box }) => {
          following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
        }}
      >
        {start > 0 && (
          <Button variant="ghost" size="small" onClick={() => setStart(Math.max(start - pageSize, 0))}>
            Show earlier
          </Button>
        )}
        {start === 0 && history.cut && <p className="muted small">What came before this is only in the file.</p>}
        {entries.length === 0 && !turn.failure && (
          <EmptyState icon={MessageSquare} title="No conversation yet">
            {overview.problem ? 'Give it a model, then write to it.' : 'Write to it below.'} What it may do unasked is
            set under Permissions.
          </EmptyState>
        )}
        {entries.slice(start).map((entry, index) => (
          <ChatEntry key={start + index} entry={entry} />
        ))}
        {turn.notices.map((notice) => (
          <Notice key={notice} tone="warning">
            <Untrusted text={notice} />
          </Notice>
        ))}
        {question && <Approval key={question.id} path={path} question={question} />}
        {turn.running && !question && (
          <div>
            <Spinner label="Working" />
          </div>
        )}
        {turn.stopped && <p className="muted small">Stopped. Write to it to go on.</p>}
        {turn.failure && <Failure path={path} failure={turn.failure} retry={() => send(turn.words)} />}
      </div>
      <ModelProblem path={path} overview={overview} />
      <Composer path={path} running={turn.running} ready={!overview.problem && !overview.privacy.inherited} send={send} />
    </div>
  );
}

function Failure({ path, failure, retry }: { path: string; failure: app.Failure; retry: () => Promise<void> }) {
  const again = useAction(retry, useToast().error);
  const change = useChange();
  const off = failure.code === 'switched_off';
  async function switchOn() {
    const report = await SwitchOn(path);
    await retry();
    return report;
  }
  const action = (
    <Button size="small" busy={again.busy || change.busy} onClick={() => (off ? change.run(switchOn) : again.run())}>
      {off ? 'Switch it on' : 'Send again'}
    </Button>
  );
  return <ErrorNotice error={inSentences(failure)} action={action} />;
}
