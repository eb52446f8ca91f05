import { StopChat } from '@wails/go/app/ChatService';
import { ArrowUp, Square } from 'lucide-react';
import { useEffect, useRef, useState, type KeyboardEvent } from 'react';
import { useAction } from '../../common/useAction';
import { Button, TextArea, useToast } from '../../components';

// By path, so that a look at another tab does not lose what was typed.
const drafts = new Map<string, string>();

export const forgetDraft = (path: string) => drafts.delete(path);

interface ComposerProps {
  path: string;
  running: boolean;
  ready: boolean;
  send: (words: string) => Promise<void>;
}

export function Composer({ path, running, ready, send }: ComposerProps) {
  const [draft, setDraft] = useState(drafts.get(path) ?? '');
  function edit(text: string) {
    drafts.set(path, text);
    setDraft(text);
  }
  const submit = useAction(async () => {
    await send(draft);
    edit('');
  }, useToast().error);
  const sendable = ready && !running && draft.trim() !== '';

  // The focus is lost when an approval or the Stop button goes away.
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!running && document.activeElement === document.body) field.current?.focus();
  }, [running]);

  function handleKey(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (sendable) submit.run();
  }

  const button = running ? (
    <Button key="stop" size="small" icon={Square} onClick={({ detail }) => detail < 2 && void StopChat(path)}>
      Stop
    </Button>
  ) : (
    <Button key="send" size="small" variant="primary" icon={ArrowUp} disabled={!sendable} onClick={() => submit.run()}>
      Send
    </Button>
  );
  return (
    <div className="composer">
      <TextArea
        ref={field}
        label="Message"
        hideLabel
        placeholder="Write to the agent. Shift+Enter starts a new line."
        rows={Math.min(Math.max(draft.split('\n').length, Math.ceil(draft.length / 65), 1), 6)}
        value={draft}
        onChange={edit}
        onKeyDown={handleKey}
        trailing={button}
      />
    </div>
  );
}
