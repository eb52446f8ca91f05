import { CopyButton } from './CopyButton';
import { escapeInvisible, Untrusted } from './Untrusted';
import './Did.css';

/** FNV-1a with a final mix. The picture helps the eye tell DIDs apart; it proves nothing. */
function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return (value ^ (value >>> 13)) >>> 0;
}

/** A five by five pattern, mirrored down the middle. */
function patternPath(bits: number): string {
  let path = '';
  for (let row = 0; row < 5; row++) {
    for (let column = 0; column < 5; column++) {
      const bit = row * 3 + Math.min(column, 4 - column);
      if ((bits >>> bit) & 1) path += `M${column + 1.5} ${row + 1.5}h1v1h-1z`;
    }
  }
  return path;
}

export function DidPicture({ did, size = 20 }: { did: string; size?: number }) {
  const bits = hash(did);
  const hue = (bits >>> 15) % 360;
  return (
    <svg width={size} height={size} viewBox="0 0 8 8" aria-hidden="true">
      <rect width="8" height="8" rx="2" fill={`hsl(${hue} 48% 44%)`} />
      <path d={patternPath(bits)} fill={`hsl(${hue} 80% 93%)`} />
    </svg>
  );
}

function shortForm(did: string): string {
  const key = did.replace(/^did:key:/, '');
  return key.length <= 18 ? key : `${key.slice(0, 10)}…${key.slice(-6)}`;
}

export function Did({ did, label = 'DID', copyable = true }: { did: string; label?: string; copyable?: boolean }) {
  return (
    <span className="did">
      <DidPicture did={did} />
      <span className="mono" title={escapeInvisible(did)}>
        <Untrusted text={shortForm(did)} />
      </span>
      {copyable && <CopyButton label={`Copy ${label}`} copy={did} />}
    </span>
  );
}
