import { BrowseChat } from '@wails/go/app/ChatService';
import { ArrowLeft, Search } from 'lucide-react';
import { Fragment, useCallback, useDeferredValue, useEffect, useRef, useState } from 'react';
import { moment, timeOf } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import { useSettled } from '../../common/useSettled';
import { Button, Dialog, ErrorNotice, Inline, Pager, Spinner, TextField } from '../../components';
import { ChatEntry } from './Entry';

/** How many rows of what followed are shown with an entry that was found. */
const rowsAfter = 4;

/** The whole conversation, however long: searched, or read a page at a time from before a row. */
export function HistoryDialog({ path, before, onClose }: { path: string; before?: number; onClose: () => void }) {
  const [typed, setTyped] = useState('');
  const search = useSettled(typed.trim());
  const [picked, setPicked] = useState<{ search: string; row: number }>();
  const around = picked?.search === search ? picked.row : undefined;
  const [turned, setTurned] = useState({ search, starts: before ? [before] : [] });
  const starts = turned.search === search ? turned.starts : [];
  const [words, start] = around ? ['', around + rowsAfter + 1] : [search, starts.at(-1) ?? 0];
  const { data, error } = useAsync(useCallback(() => BrowseChat(path, words, start), [path, words, start]));
  // A page of long answers is rendered in slices, between frames and keys.
  const rendered = useDeferredValue(data);
  const page = rendered === data ? rendered : undefined;

  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current?.scrollTo({ top: list.current.scrollHeight });
    list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'center' });
  }, [page]);

  return (
    <Dialog size="large" title="The whole conversation" onClose={onClose} footer={<Button onClick={onClose}>Close</Button>}>
      <TextField autoFocus label="Words to find" hideLabel icon={Search} placeholder="Words to find" value={typed} onChange={setTyped} />
      {around ? (
        <Inline>
          <Button autoFocus size="small" variant="ghost" icon={ArrowLeft} onClick={() => setPicked(undefined)}>
            Back to what was found
          </Button>
        </Inline>
      ) : (
        <Pager starts={starts} older={page && (page.older ?? null)} onChange={(next) => setTurned({ search, starts: next })} />
      )}
      <div ref={list} className="chat-entries chat-history" role="region" aria-label="Entries" tabIndex={0}>
        <ErrorNotice error={error} />
        {!page && !error && <Spinner label="Searching" />}
        {page?.entries.length === 0 && <p className="muted">{words ? 'Nothing in it has those words.' : 'Nothing came before.'}</p>}
        {page?.entries.map((entry, index) => (
          <Fragment key={index}>
            {(words !== '' || index === 0 || entry.row === around) && (
              <Inline>
                <span className="muted small" aria-current={entry.row === around}>
                  {moment(timeOf(entry))}
                </span>
                {words !== '' && (
                  <Button size="small" variant="ghost" onClick={() => setPicked({ search, row: entry.row ?? 0 })}>
                    Show what surrounds it
                  </Button>
                )}
              </Inline>
            )}
            <ChatEntry path={path} entry={entry} />
          </Fragment>
        ))}
      </div>
    </Dialog>
  );
}
