import { expect, test } from 'vitest';
import { formatDuration, formatSpan, parseDuration } from './time';

test.each([
  [-5, '0 s'],
  [60, '1 min'],
  [119, '119 s'],
  [3599, '1 h'],
  [3900, '1 h 5 min'],
  [86_400, '24 h'],
  [259_200, '3 d'],
])('%i s reads %s', (seconds, text) => {
  expect(formatDuration(seconds * 1000)).toBe(text);
});

test('what lasted a moment is not said to have lasted no time', () => {
  expect([1000, 1499, 1500, 61_000].map((to) => formatSpan(1000, to))).toEqual([
    'less than 1 s',
    'less than 1 s',
    '1 s',
    '1 min',
  ]);
});

test('Go durations, and days', () => {
  expect(['0', '1h30m0s', '250ms', '.5h', '90d'].map(parseDuration)).toEqual([
    0, 5_400_000, 250, 1_800_000, 7_776_000_000,
  ]);
  for (const text of ['', '15', '-1s', '1 s', 's', '1w']) expect(parseDuration(text), text).toBeNull();
});
