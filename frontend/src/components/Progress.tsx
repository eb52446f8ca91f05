import './Progress.css';

// Both stay invisible for 200 ms, so that quick work shows no flicker.

export function Spinner({ size = 16, label = 'Working' }: { size?: number; label?: string }) {
  return <span className="spinner" role="progressbar" aria-label={label} style={{ width: size, height: size }} />;
}

/** `value` runs from 0 to 1; leave it out when the amount of work is unknown. */
export function ProgressBar({ label, value }: { label: string; value?: number }) {
  const percent = value === undefined ? undefined : Math.round(Math.min(1, Math.max(0, value)) * 100);
  return (
    <div className="progress" role="progressbar" aria-label={label} aria-valuenow={percent}>
      <div style={percent === undefined ? undefined : { width: `${percent}%` }} />
    </div>
  );
}
