import { classes } from '../common/classes';
import './Untrusted.css';

// Controls, direction overrides, zero-width and tag characters, line separators, broken pairs and blank fillers.
const invisible = /([\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u3164\uffa0\u115f]|\u1160)/u;
const layoutCharacters = new Set(['\n', '\t']);

// Past this many, escapes are plain text, so that a hostile file cannot fill the page with elements.
const mostHighlighted = 200;

function escapeOf(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return `\\u{${code.padStart(4, '0')}}`;
}

/** For places that take only a string, such as a tooltip. */
export function escapeInvisible(text: string, multiline = false): string {
  return (multiline ? text.replaceAll('\r\n', '\n') : text).replace(new RegExp(invisible, 'gu'), (character) =>
    multiline && layoutCharacters.has(character) ? character : escapeOf(character),
  );
}

function highlightEscapes(text: string, multiline: boolean) {
  const parts = (multiline ? text.replaceAll('\r\n', '\n') : text).split(invisible, 2 * mostHighlighted + 2);
  if (parts.length > 2 * mostHighlighted + 1) return escapeInvisible(text, multiline);
  // Splitting on a capturing pattern puts the matches at the odd positions.
  return parts.map((part, index) =>
    index % 2 === 0 || (multiline && layoutCharacters.has(part)) ? part : <mark key={index}>{escapeOf(part)}</mark>,
  );
}

/** Text that someone else wrote. It cannot reorder what is around it, and hides nothing. */
export function Untrusted({ text, multiline = false }: { text: string; multiline?: boolean }) {
  return (
    <bdi className={classes('untrusted', multiline && 'untrusted-multiline')}>{highlightEscapes(text, multiline)}</bdi>
  );
}
