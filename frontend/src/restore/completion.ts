const unfinished = /[a-z]+$/i;

export function wordCount(typed: string): number {
  return typed.match(/\p{L}+/gu)?.length ?? 0;
}

/** The listed words that the last one typed could become. */
export function completions(typed: string, words: readonly string[]): string[] {
  const start = unfinished.exec(typed)?.[0].toLowerCase() ?? '';
  if (start === '') return [];
  const matches = words.filter((word) => word.startsWith(start));
  return matches.length === 1 && matches[0] === start ? [] : matches.slice(0, 6);
}

export function complete(typed: string, word: string): string {
  return `${typed.replace(unfinished, '')}${word} `;
}
