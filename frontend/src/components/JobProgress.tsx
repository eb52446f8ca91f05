import { CancelJob } from '@wails/go/app/App';
import { useState } from 'react';
import { useEvent, type Events } from '../common/useEvent';
import { Button } from './Button';
import { ProgressBar } from './Progress';

/** Follows work over many agents. Render it for as long as that runs. */
export function JobProgress({ job, label, stoppable = true }: { job: string; label: string; stoppable?: boolean }) {
  const [progress, setProgress] = useState<Events['progress']>();
  useEvent('progress', (update) => {
    if (update.job === job) setProgress(update);
  });
  return (
    <div className="job">
      <div>
        <p className="muted small truncate">
          {label}
          {progress ? ` ${progress.done.toLocaleString('en')} of ${progress.total.toLocaleString('en')}` : '…'}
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
