import { Button } from './Button';
import { Inline } from './Layout';

interface PagerProps<Start> {
  /** Where each page that was turned to begins. */
  starts: Start[];
  /** Where the next older page begins: null if there is none, and undefined while that is not known. */
  older: Start | null | undefined;
  onChange: (starts: Start[]) => void;
}

/** Turns the pages of something that is read from its newest end. Renders nothing for a single page. */
export function Pager<Start>({ starts, older, onChange }: PagerProps<Start>) {
  if (starts.length === 0 && !older) return null;
  return (
    <Inline className="pager">
      <Button size="small" variant="ghost" disabled={starts.length === 0} onClick={() => onChange(starts.slice(0, -1))}>
        Newer
      </Button>
      <span className="muted small">Page {starts.length + 1}</span>
      <Button size="small" variant="ghost" disabled={older === null} onClick={() => older && onChange([...starts, older])}>
        Older
      </Button>
    </Inline>
  );
}
