import { NewConversation, SendChat } from '@wails/go/app/ChatService';
import type { app, runner } from '@wails/go/models';
import { ArrowDown, MessageSquare } from 'lucide-react';
import { Fragment, useLayoutEffect, useState } from 'react';
import { grouped } from '../../common/format';
import { Button, DialogButton, EmptyState, ErrorNotice, Notice, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { modeName } from '../permissions/modes';
import { Changes } from '../workspace/Changes';
import { useChanges } from '../workspace/useChanges';
import { ScreenWatch } from '../screen/ScreenWatch';
import { Approval } from './Approval';
import './Chat.css';
import { Composer, returnToDraft } from './Composer';
import { ChatEntry } from './Entry';
import { HistoryDialog } from './HistoryDialog';
import { ModelDialog, ModelProblem } from './Model';
import { CommandOutput, Unanswered, Working } from './TurnState';
import { useChat } from './useChat';
import { useFollowing } from './useFollowing';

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

  const { scroller, content, following, follow } = useFollowing();
  // A question waits for an answer, so it is brought into sight even if the reader has scrolled away.
  useLayoutEffect(() => {
    if (question?.id) follow();
  }, [question?.id, follow]);

  function send(words: string) {
    follow();
    return SendChat(path, words);
  }

  const [returns, setReturns] = useState(0);
  function edit(words: string) {
    returnToDraft(path, words);
    setReturns(returns + 1);
  }

  // A failure is told in full for as long as the window knows it, and then by the history's shorter line.
  const shown = entries.slice(start, turn.failure && entries.at(-1)?.ending === 'failed' ? -1 : undefined);
  const last = useChanges(path, history.entries);
  // Changes follow their turn, even if its last entry is not shown.
  const changesAfter = last && Math.min(last.after, start + shown.length);

  return (
    <div className="chat">
      <div className="chat-bar">
        <p className="muted small truncate">
          <Untrusted text={overview.problem ? 'No model' : `${overview.model} at ${overview.provider}`} />
          {` · ${modeName(overview.permissions.mode)}`}
        </p>
        <DialogButton label="Search…" variant="ghost" disabled={entries.length === 0}>
          {(close) => <HistoryDialog path={path} onClose={close} />}
        </DialogButton>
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
      <ScreenWatch path={path} />
      <div className="chat-scroller">
        <div ref={scroller} className="chat-log" role="log" aria-label="Conversation" aria-busy={turn.running && !question} tabIndex={0}>
          <div ref={content} className="chat-entries">
            {start > 0 && (
              <Button variant="ghost" size="small" onClick={() => setStart(Math.max(start - pageSize, 0))}>
                Show earlier
              </Button>
            )}
            {start === 0 && history.cut && (
              <DialogButton label="Read what came before…" variant="ghost">
                {(close) => <HistoryDialog path={path} before={history.older} onClose={close} />}
              </DialogButton>
            )}
            {entries.length === 0 && !turn.failure && (
              <EmptyState icon={MessageSquare} title="No conversation yet">
                {overview.problem ? 'Give it a model, then write to it.' : 'Write to it below.'} What it may do unasked is
                set under Permissions.
              </EmptyState>
            )}
            {shown.map((entry, index) => (
              <Fragment key={start + index}>
                <ChatEntry path={path} entry={entry} />
                {last && changesAfter === start + index + 1 && (
                  <Changes key={last.changes.id} path={path} changes={last.changes} running={turn.running} />
                )}
              </Fragment>
            ))}
            {turn.output && <CommandOutput text={turn.output} />}
            {turn.notices.map((notice) => (
              <Notice key={notice} tone="warning">
                <Untrusted text={notice} />
              </Notice>
            ))}
            {question && <Approval key={question.id} path={path} question={question} />}
            {turn.running && !question && <Working key={turn.wait?.until} wait={turn.wait} />}
            {!turn.running && <Unanswered path={path} turn={turn} history={history} send={send} edit={edit} />}
          </div>
        </div>
        {!following && (
          <Button size="small" icon={ArrowDown} onClick={follow}>
            Latest
          </Button>
        )}
      </div>
      <ModelProblem path={path} overview={overview} />
      <Composer
        key={returns}
        autoFocus={returns > 0}
        path={path}
        running={turn.running}
        ready={!overview.problem && !overview.privacy.inherited}
        send={send}
      />
      <Tokens overview={overview} />
    </div>
  );
}

function Tokens({ overview: { tokens, permissions, running } }: { overview: runner.Overview }) {
  if (!tokens) return null;
  const of = (used: number, cap: number) => (cap ? [used, cap] : [used]).map(grouped).join(' of ');
  return (
    <p className="chat-tokens muted small">
      Tokens: {of(tokens.run, permissions.run_tokens)} for {running ? 'this' : 'the last'} answer ·{' '}
      {of(tokens.today, permissions.day_tokens)} today
    </p>
  );
}
