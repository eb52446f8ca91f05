import { describe, expect, test } from 'vitest';
import css from './tokens.css?raw';

type Colour = [red: number, green: number, blue: number, alpha: number];

function parse(value: string): Colour {
  if (value.startsWith('rgb')) {
    const [red = 0, green = 0, blue = 0, percent = 100] = value.match(/\d+/g)?.map(Number) ?? [];
    return [red, green, blue, percent / 100];
  }
  const digits = value.length === 4 ? value.replace(/\w/g, '$&$&') : value;
  const channel = (at: number) => parseInt(digits.slice(at, at + 2), 16);
  return [channel(1), channel(3), channel(5), 1];
}

const tokensIn = (text: string) =>
  new Map([...text.matchAll(/--([\w-]+): (#\w+|rgb\(.*?\));/g)].map(([, name, value = '']) => [name, parse(value)]));
const themes = { light: tokensIn(css.slice(0, css.indexOf('@media'))), dark: tokensIn(css) };

function luminance([red, green, blue]: Colour): number {
  const linear = (channel: number) => (channel <= 10 ? channel / 255 / 12.92 : ((channel / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

function contrast(one: Colour, other: Colour): number {
  const levels = [one, other].map((colour) => luminance(colour) + 0.05);
  return Math.max(...levels) / Math.min(...levels);
}

function painted(under: Colour, over: Colour): Colour {
  const mix = (channel: 0 | 1 | 2) => under[channel] + (over[channel] - under[channel]) * over[3];
  return [mix(0), mix(1), mix(2), 1];
}

/** Each ground is its layers, from the bottom. */
const plain = ['page', 'sidebar', 'surface', 'raised', 'field'].map((name) => [name]);
const underThePointer = plain.flatMap((ground) => [ground, [...ground, 'hover'], [...ground, 'pressed']]);
const tones = [...css.matchAll(/--tone: var\(--([\w-]+)\); --tone-soft: var\(--([\w-]+)\)/g)]
  .map(([, strong = '', soft = '']) => ({ strong, soft }));
const softened = (soft: string) => underThePointer.map((ground) => [...ground, soft]);
const anywhere = [...underThePointer, ...tones.flatMap(({ soft }) => softened(soft))];

const uses: [text: string, grounds: string[][]][] = [
  ['text', anywhere],
  ['text-muted', anywhere],
  ['accent', anywhere],
  ['text-faint', plain],
  ['on-fill', [['accent-fill'], ['danger-fill']]],
  ...tones.map(({ strong, soft }): [string, string[][]] => [strong, [...underThePointer, ...softened(soft)]]),
];

test('contrast is measured as WCAG has it, for every tone', () => {
  expect(contrast(parse('#000'), parse('#fff'))).toBeCloseTo(21);
  expect(contrast(parse('#767676'), parse('#fff'))).toBeCloseTo(4.54);
  expect(tones).toHaveLength(css.split('.tone-').length - 1);
});

describe.each(Object.entries(themes))('in the %s theme', (_, tokens) => {
  function colour(name: string): Colour {
    const found = tokens.get(name);
    if (!found) throw new Error(`There is no token ${name}`);
    return found;
  }

  test('all text has a contrast of 4.5 on every ground that it may stand on', () => {
    const pairs = uses.flatMap(([text, grounds]) =>
      grounds.map((layers) => ({
        pair: `${text} on ${layers.join(' + ')}`,
        ratio: contrast(colour(text), layers.map(colour).reduce(painted)),
      })),
    );
    expect(pairs.filter(({ ratio }) => ratio < 4.5).map(({ pair, ratio }) => `${pair}: ${ratio.toFixed(2)}`)).toEqual([]);
  });
});
