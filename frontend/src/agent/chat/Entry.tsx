import type { runner } from '@wails/go/models';
import { ChevronRight } from 'lucide-react';
import { memo, useState, type ReactNode } from 'react';
import { Badge, Stack, TextBlock, Untrusted } from '../../components';
import { SealMark, sealMeaning } from '../private/SealMark';
import { Arguments } from './Arguments';
import { Markdown } from './markdown/Markdown';

/** The values of a call's arguments, on one line. Those that are cut short do not parse. */
function gist(argumentsText: string): string {
  let text = argumentsText;
  try {
    const values = Object.values(JSON.parse(argumentsText) as object) as unknown[];
    text = values.filter((value) => typeof value !== 'object').join(' · ');
  } catch {
    // Shown as they are.
  }
  return text.slice(0, 160).replace(/\s+/g, ' ');
}

function Step({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="step" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight size={14} />
        {summary}
      </summary>
      {open && <Stack gap={1}>{children}</Stack>}
    </details>
  );
}

export const ChatEntry = memo(function ChatEntry({ entry }: { entry: runner.Entry }) {
  if (!entry.seal) return <Said entry={entry} />;
  return (
    <div className="chat-doubted">
      <p className="muted small">
        <SealMark seal={entry.seal} /> {sealMeaning(entry.seal)}
      </p>
      {entry.kind !== 'unreadable' && <Said entry={entry} />}
    </div>
  );
});

function Said({ entry }: { entry: runner.Entry }) {
  if (entry.kind === 'thinking') {
    return (
      <Step summary="Its reasoning">
        <Untrusted text={entry.text} multiline />
      </Step>
    );
  }
  if (entry.kind === 'agent') {
    return (
      <div className="said-agent">
        <Markdown text={entry.text} />
      </div>
    );
  }
  if (entry.kind !== 'tool') {
    return (
      <p className={`said-${entry.kind}`}>
        <Untrusted text={entry.text} multiline />
      </p>
    );
  }
  const summary = (
    <>
      <strong className="mono truncate">
        <Untrusted text={entry.tool} />
      </strong>
      <span className="truncate">
        <Untrusted text={gist(entry.text)} />
      </span>
      {entry.failed && <Badge tone="warning">Not done</Badge>}
    </>
  );
  return (
    <Step summary={summary}>
      <Arguments text={entry.text} />
      <p className="muted small">{entry.result ? 'Result' : 'No result yet'}</p>
      {entry.result && <TextBlock label="Result" text={entry.result} />}
    </Step>
  );
}
