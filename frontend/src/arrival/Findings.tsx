import type { reach } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { useAsync } from '../common/useAsync';
import { Badge, ErrorNotice, LongList, MessageDialog, Spinner, TextBlock, Untrusted, type Tone } from '../components';
import './Arrival.css';

const ranks: Record<string, { label: string; tone: Tone }> = {
  high: { label: 'High', tone: 'danger' },
  medium: { label: 'Medium', tone: 'warning' },
  low: { label: 'Low', tone: 'neutral' },
};

type ReadCode = (file: string) => Promise<string>;

/** They come ranked. No high risk is ever folded away. */
export function Findings({ findings, readCode }: { findings: reach.Finding[]; readCode?: ReadCode }) {
  const high = findings.filter(({ severity }) => severity === 'high').length;
  if (findings.length === 0) return <p className="muted">Nothing beyond talking to its model.</p>;
  return (
    <LongList items={findings} first={Math.max(7, high)}>
      {(finding) => <Finding finding={finding} readCode={readCode} />}
    </LongList>
  );
}

function Finding({ finding, readCode }: { finding: reach.Finding; readCode?: ReadCode }) {
  const { severity, text, detail, file } = finding;
  const [open, setOpen] = useState<'detail' | 'code'>();
  const rank = ranks[severity];
  return (
    <div className="row finding">
      <Badge tone={rank?.tone}>{rank?.label}</Badge>
      <div className="row-text">
        <Untrusted text={text} />
        {open === 'detail' && detail && (
          <p className="muted small">
            <Untrusted text={detail} multiline />
          </p>
        )}
      </div>
      {detail && (
        <button
          type="button"
          className="link small"
          aria-expanded={open === 'detail'}
          onClick={() => setOpen(open ? undefined : 'detail')}
        >
          {open === 'detail' ? 'Less' : 'Details'}
        </button>
      )}
      {file && readCode && (
        <button type="button" className="link small" onClick={() => setOpen('code')}>
          View code
        </button>
      )}
      {open === 'code' && file && readCode && (
        <CodeDialog file={file} readCode={readCode} onClose={() => setOpen(undefined)} />
      )}
    </div>
  );
}

export function CodeDialog({ file, readCode, onClose }: { file: string; readCode: ReadCode; onClose: () => void }) {
  const code = useAsync(useCallback(() => readCode(file), [readCode, file]));
  return (
    <MessageDialog size="large" title={<Untrusted text={file} />} closeLabel="Close" onClose={onClose}>
      {code.loading && <Spinner />}
      {code.data !== undefined && <TextBlock label="Code" text={code.data} />}
      <ErrorNotice error={code.error} />
    </MessageDialog>
  );
}
