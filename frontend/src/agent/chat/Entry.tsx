import type { runner } from '@wails/go/models';
import { AlarmClock, Mic } from 'lucide-react';
import { memo } from 'react';
import { Badge, CopyButton, TextBlock, Untrusted } from '../../components';
import { MadeFile } from '../media/MadeFile';
import { SealMark, sealMeaning } from '../private/SealMark';
import { Arguments } from './Arguments';
import { Markdown } from './markdown/Markdown';
import { ResultImage } from './ResultImage';
import { Step } from './Step';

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

export const ChatEntry = memo(function ChatEntry({ path, entry }: { path: string; entry: runner.Entry }) {
  if (!entry.seal) {
    return (
      <>
        <Said entry={entry} />
        {entry.file && <MadeFile key={entry.file} path={path} file={entry.file} />}
      </>
    );
  }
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
        <CopyButton label="Copy this answer" copy={entry.text} />
      </div>
    );
  }
  if (entry.kind === 'summary') {
    return (
      <Step summary="The earlier conversation was summarised">
        <p className="muted small">It had grown too long. The model now reads these notes of its own in its place.</p>
        <Untrusted text={entry.text} multiline />
      </Step>
    );
  }
  if (entry.kind === 'wake' || entry.kind === 'voice') {
    return (
      <p className="said-wake muted small">
        {entry.kind === 'wake' ? <AlarmClock size={14} role="img" aria-label="Woken" /> : <Mic size={14} />}
        <Untrusted text={entry.text} multiline />
      </p>
    );
  }
  if (entry.kind === 'tool') {
    return (
      <>
        <ToolCall entry={entry} />
        {entry.image && <ResultImage source={entry.image} />}
      </>
    );
  }
  return (
    <p className={`said-${entry.kind}`} data-ending={entry.ending}>
      <Untrusted text={entry.text} multiline />
    </p>
  );
}

function ToolCall({ entry }: { entry: runner.Entry }) {
  const summary = (
    <>
      <strong className="mono truncate">
        <Untrusted text={entry.tool} />
      </strong>
      <span className="truncate">
        <Untrusted text={gist(entry.text)} />
      </span>
      {entry.failed && <Badge tone="warning">{entry.not_run ? 'Not done' : 'Error'}</Badge>}
    </>
  );
  return (
    <Step summary={summary}>
      <Arguments text={entry.text} />
      <p className="muted small">{entry.result ? 'Result' : 'No result'}</p>
      {entry.result && <TextBlock label="Result" text={entry.result} />}
      {entry.failed && !entry.not_run && <p className="muted small">What it did before the error still holds.</p>}
    </Step>
  );
}
