/** A whole number with its commas. The first call of toLocaleString would cost the first paint 10 ms. */
export const grouped = (amount: number) => String(amount).replace(/\B(?=(\d{3})+$)/g, ',');

export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Such text can skip the patterns with Unicode classes, which are slow to compile and to run. */
export const isPlainAscii = (text: string) => !/[^ -~]/.test(text);

export function fileName(path: string): string {
  return path.split(/[/\\]/).at(-1) ?? path;
}

/** Making a format takes far longer than using it, so each is made once, when first needed. */
function timeFormat(options: Intl.DateTimeFormatOptions): (iso: string) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (iso) => {
    const time = new Date(iso);
    return Number.isNaN(time.getTime()) ? 'an unknown date' : (format ??= new Intl.DateTimeFormat('en-GB', options)).format(time);
  };
}

/** Go sends a time as text, though the generated bindings give it no type. */
export const timeOf = ({ time }: { time: unknown }) => (typeof time === 'string' ? time : '');

export const day = timeFormat({ dateStyle: 'medium' });
export const moment = timeFormat({ dateStyle: 'medium', timeStyle: 'short' });
export const timeOfDay = timeFormat({ timeStyle: 'short' });

/** Adds an item to a list of choices, or takes it out. */
export function toggled<T>(chosen: readonly T[], item: T, on: boolean): T[] {
  const others = chosen.filter((other) => other !== item);
  return on ? [...others, item] : others;
}
