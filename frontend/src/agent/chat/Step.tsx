import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Stack } from '../../components';

/** A line of the chat that opens. What it holds is made only then. */
export function Step({ summary, children }: { summary: ReactNode; children: ReactNode }) {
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
