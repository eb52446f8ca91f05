import { useDeferredValue, useEffect, useId, useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import './VirtualList.css';

interface VirtualListProps<Item> {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  keyOf: (item: Item) => string;
  renderRow: (item: Item) => ReactNode;
  selectedKey?: string;
  /** Leave it out for a list that is only read. */
  onSelect?: (item: Item) => void;
}

/** Renders only the rows in view. It fills its parent, which must have a height. */
export function VirtualList<Item>(props: VirtualListProps<Item>) {
  const { label, items, rowHeight, keyOf, renderRow, selectedKey, onSelect } = props;
  const id = useId();
  const ref = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [height, setHeight] = useState(window.innerHeight);
  const selected = selectedKey === undefined ? -1 : items.findIndex((item) => keyOf(item) === selectedKey);

  useEffect(() => {
    const list = ref.current;
    if (!list) return;
    const observer = new ResizeObserver(() => setHeight(list.clientHeight));
    observer.observe(list);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = ref.current;
    if (!list || selected < 0) return;
    const top = selected * rowHeight;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + rowHeight - list.clientHeight));
  }, [selected, rowHeight]);

  const rowsInView = Math.max(1, Math.floor(height / rowHeight));

  function handleKey(event: KeyboardEvent) {
    const targets: Record<string, number> = {
      ArrowDown: selected + 1,
      ArrowUp: selected - 1,
      PageDown: selected + rowsInView,
      PageUp: selected - rowsInView,
      Home: 0,
      End: items.length - 1,
    };
    const target = targets[event.key];
    if (target === undefined || !onSelect) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.length - 1, target))];
    if (item !== undefined) onSelect(item);
  }

  // Rows out of view, which keep a scroll from showing a gap, can wait for the first paint.
  const spareRows = useDeferredValue(8, 0);
  // A search can shorten the list before the scroll position has caught up.
  const firstInView = Math.min(Math.floor(scrollTop / rowHeight), items.length - rowsInView);
  const first = Math.max(0, firstInView - spareRows);
  const rows = items.slice(first, Math.max(0, firstInView) + rowsInView + 1 + spareRows);

  return (
    <div
      ref={ref}
      className="virtual-list"
      role={onSelect ? 'listbox' : 'list'}
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onKeyDown={handleKey}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div role="presentation" style={{ height: items.length * rowHeight, paddingTop: first * rowHeight }}>
        {rows.map((item, offset) => (
          <div
            key={keyOf(item)}
            id={`${id}-${first + offset}`}
            className="virtual-row"
            style={{ height: rowHeight }}
            role={onSelect ? 'option' : 'listitem'}
            aria-selected={onSelect && first + offset === selected}
            aria-posinset={first + offset + 1}
            aria-setsize={items.length}
            onClick={() => onSelect?.(item)}
          >
            {renderRow(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
