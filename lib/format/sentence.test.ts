import { expect, test } from 'vitest';
import { listNames, markingOnly, named, partsOf, say, withFullStop } from './sentence';

const shown = (sentence) =>
  partsOf(sentence)
    .map(({ text, isName }) => (isName ? `[${text}]` : text))
    .join('');

test.each([
  [say`Nothing polls ${named('poll')}`, 'Nothing polls [poll]'],
  [say`${named('v1')} has ${0} of ${say`${named('a')}${named('b')}`}`, '[v1] has 0 of [a][b]'],
  [say`😀 ${'v1'} is ${named('😀')}${named('')}`, '😀 v1 is [😀]'],
  [withFullStop(listNames(['a', 'b', 'c', 'd'], 3)), '[a], [b] and 2 more.'],
  [markingOnly(['b'], listNames(['a', 'b'])), 'a and [b]'],
])('marks what was named, and nothing else: %#', (sentence, expected) => {
  expect(shown(sentence)).toBe(expected);
});
