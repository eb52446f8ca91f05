import type { custody } from '@wails/go/models';
import { Checkbox, Notice, Untrusted } from '../components';

interface StillAllowedProps {
  access: custody.KeyHolder[];
  /** The fingerprints of those that are unticked. */
  shutOut: string[];
  onChange: (shutOut: string[]) => void;
}

export function StillAllowed({ access, shutOut, onChange }: StillAllowedProps) {
  return (
    <>
      <Notice tone="warning" title="Should these still open your agents’ secrets?">
        They could when the backup was made. Untick any that you have removed since.
      </Notice>
      {access.map(({ name, fingerprint, all_agents }) => (
        <Checkbox
          key={fingerprint}
          label={<Untrusted text={name || fingerprint} />}
          description={`${all_agents ? 'A daemon for all your agents' : 'A holder'}, with the fingerprint ${fingerprint}`}
          checked={!shutOut.includes(fingerprint)}
          onChange={(allowed) => onChange(allowed ? shutOut.filter((other) => other !== fingerprint) : [...shutOut, fingerprint])}
        />
      ))}
    </>
  );
}
