import { Fragment, useState, type ReactNode } from 'react';
import { grouped } from '../common/format';
import { Button } from './Button';
import { Card } from './Layout';

interface LongListProps<Item> {
  items: readonly Item[];
  /** How many to show at first. */
  first?: number;
  /** Needed when rows have state of their own. */
  keyOf?: (item: Item) => string;
  children: (item: Item) => ReactNode;
}

const step = 100;

/** A card of rows that may run to thousands. Renders nothing for none. */
export function LongList<Item>({ items, first = 6, keyOf, children }: LongListProps<Item>) {
  const [more, setMore] = useState(0);
  const shown = first + more;
  const hidden = items.length - shown;
  if (items.length === 0) return null;
  return (
    <Card>
      {items.slice(0, shown).map((item, index) => (
        <Fragment key={keyOf?.(item) ?? index}>{children(item)}</Fragment>
      ))}
      {hidden > 0 && (
        <div className="card-more">
          <Button variant="ghost" size="small" onClick={() => setMore(more + step)}>
            {hidden > step ? `Show ${step} more of ${grouped(hidden)}` : `Show ${hidden} more`}
          </Button>
        </div>
      )}
    </Card>
  );
}
