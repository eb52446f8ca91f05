import { CancelJob } from '@wails/go/app/JobsService';
import { useEffect, useRef, useState } from 'react';
import { grouped } from '../common/format';
import { useEvent, type Events } from '../common/useEvent';
import { Button } from './Button';
import { ProgressBar } from './Progress';

interface JobProgressProps {
  job: string;
  label: string;
  /** Follows the numbers, unless they count files. */
  unit?: string;
  stoppable?: boolean;
}

/** Follows work that Go reports under this name. Render it for as long as that runs. */
export function JobProgress({ job, label, unit = '', stoppable = true }: JobProgressProps) {
  const [progress, setProgress] = useState<Events['progress']>();
  useEvent('progress', (update) => {
    if (update.job === job) setProgress(update);
  });
  // At the end of a long dialog it would appear out of sight.
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    ref.current?.scrollIntoView({ block: 'nearest' });
  }, []);

  // Work stops between two of its steps, and a step can take seconds.
  const [stopping, setStopping] = useState(false);
  useEffect(() => {
    if (!stopping) return;
    // It is said again, since Stop can reach Go before the work has begun.
    const cancel = () => void CancelJob(job);
    const timer = setInterval(cancel, 250);
    cancel();
    return () => clearInterval(timer);
  }, [job, stopping]);

  const doing = progress ? `${label}: ${grouped(progress.done)} of ${grouped(progress.total)} ${unit}`.trimEnd() : `${label}…`;
  return (
    <div ref={ref} className="job">
      <div>
        <p className="muted small truncate">{stopping ? 'Stopping…' : doing}</p>
        <ProgressBar label={label} value={progress && progress.done / progress.total} />
      </div>
      {stoppable && (
        <Button size="small" onClick={() => setStopping(true)}>
          Stop
        </Button>
      )}
    </div>
  );
}
