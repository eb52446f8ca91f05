import type { mesh } from '@wails/go/models';
import { BadgeCheck, Lock, TriangleAlert } from 'lucide-react';
import { Badge } from '../../components';
import { SealMark } from '../private/SealMark';

/** What Keyward vouches for. Nothing that a sender wrote gets in here. */
export function Marks({ item, sent }: { item: mesh.Item; sent: boolean }) {
  return (
    <>
      {sent && item.status === 'failed' && <Badge tone="danger">Not delivered</Badge>}
      {sent && item.status === 'pending' && <Badge tone="warning">Not confirmed</Badge>}
      {sent && <Badge>{item.verified ? 'Signed' : 'Unsigned'}</Badge>}
      {!sent && <Verdict verified={item.verified} />}
      {item.encrypted && <Badge icon={Lock}>Encrypted</Badge>}
      <SealMark seal={item.seal} />
    </>
  );
}

export function Verdict({ verified }: { verified: boolean }) {
  return verified ? (
    <Badge tone="success" icon={BadgeCheck}>
      Verified
    </Badge>
  ) : (
    <Badge tone="warning" icon={TriangleAlert}>
      Unverified
    </Badge>
  );
}
