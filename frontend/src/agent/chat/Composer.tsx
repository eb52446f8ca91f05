import { StopChat } from '@wails/go/app/ChatService';
import { ArrowUp, Square } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent } from 'react';
import { isFocusIdle } from '../../common/focus';
import { useAction } from '../../common/useAction';
import { Button, ErrorNotice, TextArea } from '../../components';

// By path, so that a look at another tab does not lose what was typed.
const drafts = new Map<string, string>();

export const forgetDraft = (path: string) => drafts.delete(path);

/** Puts words back before whatever has been typed since. A Composer shows them once it is made anew. */
export function returnToDraft(path: string, words: string) {
  const typed = drafts.get(path) ?? '';
  if (!typed.includes(words)) drafts.set(path, typed ? `${words}\n${typed}` : words);
}

/** WebKit ends a composition before the Enter that ended it arrives, and then only the key's old code tells. */
function choosesInInputMethod(event: { isComposing: boolean; keyCode: number }) {
  return event.isComposing || event.keyCode === 229;
}

interface ComposerProps {
  path: string;
  running: boolean;
  ready: boolean;
  autoFocus: boolean;
  send: (words: string) => Promise<void>;
}

export function Composer({ path, running, ready, autoFocus, send }: ComposerProps) {
  const [draft, setDraft] = useState(drafts.get(path) ?? '');
  const submit = useAction(async () => {
    await send(draft);
    // Whatever was typed meanwhile stays.
    const now = drafts.get(path) ?? '';
    keep(now.startsWith(draft) ? now.slice(draft.length) : now);
  });
  function keep(text: string) {
    drafts.set(path, text);
    setDraft(text);
  }
  function edit(text: string) {
    submit.clearError();
    keep(text);
  }
  const sendable = ready && !running && draft.trim() !== '';

  // The focus is lost when an approval or the Stop button goes away.
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!running && isFocusIdle()) field.current?.focus();
  }, [running]);

  useLayoutEffect(() => {
    const box = field.current;
    const frame = box?.parentElement;
    if (!box || !frame) return;
    // The frame keeps its height while the text is measured, or the conversation above would lose its place.
    frame.style.minHeight = `${frame.offsetHeight}px`;
    box.style.height = 'auto';
    box.style.height = `${box.scrollHeight}px`;
    frame.style.minHeight = '';
  }, [draft]);

  function handleKey(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || choosesInInputMethod(event.nativeEvent)) return;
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
      <ErrorNotice error={submit.error} />
      <TextArea
        ref={field}
        label="Message"
        hideLabel
        placeholder="Write to the agent. Shift+Enter starts a new line."
        rows={1}
        dir="auto"
        autoFocus={autoFocus}
        value={draft}
        onChange={edit}
        onKeyDown={handleKey}
        trailing={button}
      />
    </div>
  );
}
