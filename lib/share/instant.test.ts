import { expect, it } from 'vitest';
import { instantForms, parseInstant } from './instant';
import { readInstant } from './problem';

const at = Date.UTC(2026, 2, 14, 7, 56, 42);

it.each([
  ...instantForms.map((form) => form.replace(/ \(.*/, '')),
  '2026-03-14T14:56:42 07:00',
  '2026-03-14 14:56:42  0700',
  '2026-03-14 04:26:42-03:30',
  '2026-03-14t07:56:42z',
  '2026-03-14 07:56:42 UTC',
  '2026-03-14 07:56:42.000999999 +0000 UTC',
  ' 1773475002.0 ',
])('reads %s', (text) => {
  expect(parseInstant(text)).toBe(at);
});

it('keeps milliseconds', () => {
  expect(['2026-03-14T07:56:42.12Z', '1773475002.12', '1773475002120'].map(parseInstant)).toEqual(
    Array(3).fill(at + 120),
  );
});

it.each([
  '',
  'yesterday',
  '2026-03-14',
  '20260314',
  '2026-03-14T07:56:42',
  '2026-03-14 07:56',
  '2026-02-30T07:56:42Z',
  '2026-03-14T24:00:00Z',
  '2026-03-14T07:56:42+24:00',
  '2026-03-14 07:56:42 EST',
  '-1773475002',
  '1773475002000000',
])('refuses “%s”', (text) => {
  expect(parseInstant(text)).toBeNull();
});

it('allows for a clock that is a little ahead, but not for the future or for two times', () => {
  const read = (query) => readInstant(new URLSearchParams(query), 'at', { now: new Date(at).toISOString() });
  expect([read(''), read(`at=${at - 1}`), read(`at=${at + 3000}`)]).toEqual([null, at - 1, at]);
  expect(read(`at=${at + 60_000}`)).toMatchObject({ problem: 400, detail: expect.stringContaining('future') });
  expect(read(`at=${at}&at=${at}`)).toMatchObject({ problem: 400, forms: instantForms });
});
