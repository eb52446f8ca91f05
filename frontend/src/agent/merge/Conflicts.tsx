import type { copies } from '@wails/go/models';
import { useId } from 'react';
import { count, moment } from '../../common/format';
import { Heading, LongList, Untrusted } from '../../components';
import { differingLines, type ShownLine } from './lines';
import './Merge.css';

export type Side = 'ours' | 'theirs';
export type Choices = Record<string, Side>;

interface ConflictsProps {
  conflicts: copies.Difference[];
  choices: Choices;
  onChoose: (id: string, side: Side) => void;
  names: Record<Side, string>;
}

/** Each conflict with its two sides, of which one is to be chosen. */
export function Conflicts({ conflicts, choices, onChoose, names }: ConflictsProps) {
  if (conflicts.length === 0) return null;
  const settled = conflicts.filter(({ id = '' }) => choices[id]).length;
  return (
    <section className="conflicts">
      <header>
        <Heading>Choose what stays</Heading>
        <span className="muted small" aria-live="polite">
          {settled} of {count(conflicts.length, 'conflict')} settled
        </span>
      </header>
      <LongList items={conflicts} first={20} keyOf={({ id = '' }) => id}>
        {(conflict) => {
          const { id = '' } = conflict;
          return <Conflict conflict={conflict} names={names} chosen={choices[id]} onChoose={(side) => onChoose(id, side)} />;
        }}
      </LongList>
    </section>
  );
}

interface ConflictProps extends Pick<ConflictsProps, 'names'> {
  conflict: copies.Difference;
  chosen: Side | undefined;
  onChoose: (side: Side) => void;
}

function Conflict({ conflict, names, chosen, onChoose }: ConflictProps) {
  const group = useId();
  const { subject, text } = conflict;
  const labelOf = (side: Side) => `Keep the ${subject} of ${names[side]}`;
  const lines = differingLines(conflict.ours.text ?? '', conflict.theirs.text ?? '');
  return (
    <div className="conflict" role="radiogroup" aria-labelledby={group}>
      <div id={group}>
        <strong>
          <Untrusted text={subject.charAt(0).toUpperCase() + subject.slice(1)} />
        </strong>
        <span className="muted">
          <Untrusted text={text.slice(subject.length)} />
        </span>
      </div>
      <div className="merge-sides">
        {(['ours', 'theirs'] as const).map((side) => (
          <label key={side} className="conflict-side radio-card" data-checked={chosen === side} aria-label={labelOf(side)}>
            <span className="choice">
              <input
                type="radio"
                className="radio"
                name={group}
                aria-label={labelOf(side)}
                checked={chosen === side}
                onChange={() => onChoose(side)}
              />
              <span className="choice-text">
                <span className="choice-label">
                  <Untrusted text={names[side]} />
                </span>
                <span className="muted small">{stateOf(conflict[side])}</span>
              </span>
            </span>
            {conflict[side].text && <Lines lines={lines[side]} />}
          </label>
        ))}
      </div>
    </div>
  );
}

function stateOf(shown: copies.Shown): string {
  if (!shown.changed_at) return shown.state;
  return `${shown.state} ${moment(new Date(shown.changed_at).toISOString())}`;
}

function Lines({ lines }: { lines: ShownLine[] }) {
  return (
    <pre className="conflict-text">
      {lines.map(({ text, differs }, index) => (
        <div key={index} data-differs={differs}>
          <Untrusted text={text || ' '} multiline />
        </div>
      ))}
    </pre>
  );
}
