import { expect, test } from 'vitest';
import { clip, list, readyText } from './text';

test('a list is cut to length', () => {
  expect(['', 'a', 'ab', 'abcd', 'abcde'].map((letters) => list([...letters]))).toEqual([
    '',
    'a',
    'a and b',
    'a, b, c and d',
    'a, b, c and 2 more',
  ]);
});

test('no more are ready than there are', () => {
  expect(readyText({ ready: 1, wanted: 2 }, 'pod')).toBe('1 of 2 pods ready');
  expect(readyText({ ready: 1, wanted: 0 })).toBe('1 ready, scaling down to 0');
});

test('upstream text becomes one line of whole letters', () => {
  expect(clip(' a\n\tb\u001b[0m ')).toBe('a b [0m');
  expect(clip('😀'.repeat(9), 3)).toBe('😀😀…');
});
