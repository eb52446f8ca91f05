import { SwitchOn } from '@wails/go/app/ChatService';
import type { app, runner } from '@wails/go/models';
import { useEffect, useState } from 'react';
import { inSentences } from '../../common/errors';
import { count } from '../../common/format';
import { useAction } from '../../common/useAction';
import { Button, ErrorNotice, Spinner, Untrusted, useToast } from '../../components';
import { useChange } from '../useChange';

/** Give it a new key for each wait. */
export function Working({ wait }: { wait: app.Wait | undefined }) {
  const [now, setNow] = useState(Date.now);
  const until = wait?.until ?? 0;
  useEffect(() => {
    if (now >= until) return;
    const timer = setTimeout(() => setNow(Date.now()), 1000);
    return () => clearTimeout(timer);
  }, [now, until]);
  const seconds = Math.ceil((until - now) / 1000);
  return (
    <p className="chat-line muted small" role="status">
      <Spinner label="Working" />
      {wait && until === 0 && <Untrusted text={wait.text} />}
      {wait && seconds > 0 && <Untrusted text={`${wait.text} Trying again in ${count(seconds, 'second')}.`} />}
    </p>
  );
}

/** The end of what a running command has written. */
export function CommandOutput({ text }: { text: string }) {
  return (
    <pre className="text-block command-output" tabIndex={0} aria-label="Output">
      <Untrusted text={text} multiline />
    </pre>
  );
}

interface UnansweredProps {
  path: string;
  turn: app.Turn;
  history: runner.Conversation;
  send: (words: string) => Promise<void>;
  edit: (words: string) => void;
}

/** Why the last turn has no answer, and the way to try it again. */
export function Unanswered({ path, turn: { failure, words }, history, send, edit }: UnansweredProps) {
  const message = failure ? words : history.unanswered;
  const retry = () => send(message ?? '');
  const again = useAction(retry, useToast().error);
  const change = useChange();
  const off = failure?.code === 'switched_off';
  async function switchOn() {
    const report = await SwitchOn(path);
    await retry();
    return report;
  }
  if (failure?.code === 'too_long' && words) {
    const shorten = (
      <Button size="small" onClick={() => edit(words)}>
        Edit the message
      </Button>
    );
    return <ErrorNotice error={inSentences(failure)} action={shorten} />;
  }
  const action = message && (
    <Button size="small" busy={again.busy || change.busy} onClick={() => (off ? change.run(switchOn) : again.run())}>
      {off ? 'Switch it on' : 'Send again'}
    </Button>
  );
  if (failure) return <ErrorNotice error={inSentences(failure)} action={action} />;
  if (!action) return null;
  return (
    <div className="chat-line">
      {history.entries.at(-1)?.kind !== 'ending' && <p className="said-ending">This has no answer yet.</p>}
      {action}
    </div>
  );
}
