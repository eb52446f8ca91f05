import { CancelJob } from '@wails/go/app/JobsService';
import { useEffect, useRef, useState } from 'react';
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
  return (
    <div ref={ref} className="job">
      <div>
        <p className="muted small truncate">
          {label}
          {progress ? ` ${progress.done.toLocaleString('en')} of ${progress.total.toLocaleString('en')} ${unit}`.trimEnd() : '…'}
        </p>
        <ProgressBar label={label} value={progress && progress.done / progress.total} />
      </div>
      {stoppable && (
        <Button variant="ghost" size="small" onClick={() => void CancelJob(job)}>
          Stop
        </Button>
      )}
    </div>
  );
}
