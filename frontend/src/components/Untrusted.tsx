import { classes } from '../common/classes';
import { isPlainAscii } from '../common/format';
import './Untrusted.css';

// Controls, direction overrides, zero-width and tag characters, line separators, broken pairs and blank fillers.
const invisible = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u3164\uffa0\u115f]|\u1160/u;

// A joiner is part of the writing where it changes what is drawn: inside an emoji, between two letters
// of a script that joins them, and after a sign of an Indic one. Anywhere else it only hides.
const scripts = (...names: string[]) => `[${names.map((name) => `\\p{scx=${name}}`).join('')}]`;
const cursive = scripts('Arab', 'Syrc', 'Mong', 'Nkoo');
const indic = scripts('Deva', 'Beng', 'Guru', 'Gujr', 'Orya', 'Taml', 'Telu', 'Knda', 'Mlym', 'Sinh', 'Khmr', 'Mymr');
const joined = [
  String.raw`(?:\p{Extended_Pictographic}\ufe0f?|\p{Emoji_Modifier})\u200d(?=\p{Extended_Pictographic})`,
  String.raw`${cursive}[\u200c\u200d](?=${cursive})`,
  String.raw`${indic}[\u200c\u200d]`,
].join('|');

const hidden = new RegExp(`${joined}|(${invisible.source})`, 'gu');
const layoutCharacters = new Set(['\n', '\t']);

// Past this many, escapes are plain text, so that a hostile file cannot fill the page with elements.
const mostHighlighted = 200;

function escapeOf(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return `\\u{${code.padStart(4, '0')}}`;
}

/** What shows as it is, with an escape at each odd position. */
function splitAtHidden(text: string, multiline: boolean): string[] {
  const whole = multiline ? text.replaceAll('\r\n', '\n') : text;
  if (isPlainAscii(whole) || !invisible.test(whole)) return [whole];
  const parts = [];
  let from = 0;
  for (const { 1: character, index } of whole.matchAll(hidden)) {
    if (!character || (multiline && layoutCharacters.has(character))) continue;
    parts.push(whole.slice(from, index), escapeOf(character));
    from = index + character.length;
  }
  return [...parts, whole.slice(from)];
}

/** For places that take only a string, such as a tooltip. */
export const escapeInvisible = (text: string, multiline = false) => splitAtHidden(text, multiline).join('');

function highlightEscapes(text: string, multiline: boolean) {
  const parts = splitAtHidden(text, multiline);
  if (parts.length > 2 * mostHighlighted + 1) return parts.join('');
  return parts.map((part, index) => (index % 2 === 0 ? part : <mark key={index}>{part}</mark>));
}

/** Text that someone else wrote. It cannot reorder what is around it, and hides nothing. */
export function Untrusted({ text, multiline = false }: { text: string; multiline?: boolean }) {
  return (
    <bdi className={classes('untrusted', multiline && 'untrusted-multiline')}>{highlightEscapes(text, multiline)}</bdi>
  );
}
