import { expect, test } from 'vitest';
import { clip, list } from './text';

test('a list is cut to length', () => {
  expect(['', 'a', 'ab', 'abcd', 'abcde'].map((letters) => list([...letters]))).toEqual([
    '',
    'a',
    'a and b',
    'a, b, c and d',
    'a, b, c and 2 more',
  ]);
});

test('upstream text becomes one line of whole letters', () => {
  expect(clip(' a\n\tb\u001b[0m ')).toBe('a b [0m');
  expect(clip('😀'.repeat(9), 3)).toBe('😀😀…');
});
