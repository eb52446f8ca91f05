import { expect, test } from 'vitest';
import { grouped } from './format';
import { folded } from './search';

test.each([0, 999, 1000, 12_345, 100_000, 1_234_567, -1000])('%d is grouped as in English', (amount) => {
  expect(grouped(amount)).toBe(amount.toLocaleString('en'));
});

test('plain text is folded like text with accents', () => {
  expect(['Cafe_KEY', 'Café_KEY', 'Cafe\u0301_KEY'].map(folded)).toEqual(['cafe_key', 'cafe_key', 'cafe_key']);
});
