import { isPlainAscii } from './format';

/** Text as a search compares it: without capitals or accents. Most names have none, and thousands are folded at once. */
export const folded = (text: string) => (isPlainAscii(text) ? text : text.normalize('NFKD').replace(/\p{Mn}/gu, '')).toLowerCase();

/** The test for what is typed into a search box. */
export function searchFor(typed: string): (text: string) => boolean {
  const wanted = folded(typed).trim();
  return (text) => folded(text).includes(wanted);
}
