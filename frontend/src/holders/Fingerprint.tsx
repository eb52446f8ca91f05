import type { ReactNode } from 'react';
import { Card, Checkbox, Notice } from '../components';

interface FingerprintProps {
  fingerprint: string;
  /** Who has the other half, as the subject of a sentence. */
  whose: string;
  compared: boolean;
  onCompared: (compared: boolean) => void;
  /** What the key will be able to do. */
  children: ReactNode;
}

/** The step before a key gets access. */
export function Fingerprint({ fingerprint, whose, compared, onCompared, children }: FingerprintProps) {
  return (
    <>
      <Card padded>
        <h2>
          <code>{fingerprint}</code>
        </h2>
      </Card>
      <Notice tone="warning">{children}</Notice>
      <Checkbox label={`${whose} shows the same fingerprint`} checked={compared} onChange={onCompared} />
    </>
  );
}
