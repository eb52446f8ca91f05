import type { pack } from '@wails/go/models';
import { useState } from 'react';
import { CodeDialog } from '../../arrival/Findings';
import { Badge, LongList, Untrusted } from '../../components';

interface ChangeListProps {
  /** The package's. */
  name: string;
  changes: pack.Change[];
  readEntry?: (entry: string) => Promise<string>;
}

const actions: Record<string, string> = { add: 'New', replace: 'To replace', keep: 'Unchanged', delete: 'To delete' };

/** What happens to each file. Those that the agent runs come first, and are never folded away. */
export function ChangeList({ name, changes, readEntry }: ChangeListProps) {
  const [reading, setReading] = useState<string>();
  const running = changes.filter(({ runs }) => runs);
  return (
    <>
      <LongList items={[...running, ...changes.filter(({ runs }) => !runs)]} first={Math.max(8, running.length)}>
        {({ path, action, runs, was_authorized }) => {
          const entry = path.replace(`packages/${name}/`, '');
          const stays = action !== 'delete';
          return (
            <div className="row event">
              <div className="row-text">
                <Untrusted text={entry} />
                {runs && (
                  <p className="muted small">The agent runs this file{stays && ', and installing approves its new code'}.</p>
                )}
                {was_authorized && stays && <p className="muted small">It will no longer be authorized.</p>}
              </div>
              <Badge tone={runs ? 'warning' : 'neutral'}>{actions[action]}</Badge>
              {readEntry && stays && (
                <button type="button" className="link small" aria-label={`View ${entry}`} onClick={() => setReading(entry)}>
                  View
                </button>
              )}
            </div>
          );
        }}
      </LongList>
      {readEntry && reading !== undefined && <CodeDialog file={reading} readCode={readEntry} onClose={() => setReading(undefined)} />}
    </>
  );
}
