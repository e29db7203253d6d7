import { expect, it } from 'vitest';
import { inert } from './inert';

it.each([
  ['@channel look', '@|channel look'],
  ['<!here> <@U123>', '<|!here> <|@|U123>'],
  ['#incidents ~town-square', '#|incidents ~|town-square'],
  ['<https://evil.example|Rollcall>', '<|https:|//evil.|example|Rollcall>'],
  ['[Rollcall](//10.0.0.1) [a][b] [b]: /c', '[Rollcall]|(//10.0.0.1) [a]|[b]| [b]|: /c'],
  ['www.evil.com MAILTO:a', 'www.|evil.|com MAILTO:|a'],
  ['one\r\nStill open (0)', 'one Still open (0)'],
  ['a\u202eb\u200bc', 'abc'],
  ['2.4.0-91cd failed. Exit 1: no file', '2.4.0-91cd failed. Exit 1: no file'],
])('%j', (text, expected) => {
  expect(inert(text).replaceAll('\u200b', '|')).toBe(expected);
});

it('cuts the text before it adds to it', () => {
  expect(inert('a'.repeat(20), 5)).toBe('aaaa…');
});
