import { expect, test } from 'vitest';
import { DAY, HOUR } from '../format/time';
import { cursorOf, readActivityQuery } from './query';

const status = { now: '2026-03-14T12:00:00.000Z' };
const now = Date.parse(status.now);
const read = (text) => readActivityQuery(new URLSearchParams(text), status);

test.each([
  ['', { from: now - 12 * HOUR, to: now, limit: 100, open: false }],
  ['from=&to=&namespace=&owner=', { from: now - 12 * HOUR, to: now, namespace: undefined, owner: undefined }],
  ['last=31d&limit=0', { from: now - 31 * DAY, limit: 0 }],
  ['to=2026-03-14T13:00:00+02:00', { from: now - 13 * HOUR, to: now - HOUR }],
  [`cursor=${cursorOf({ startedAt: status.now, id: 'a1' })}`, { after: { startedAt: status.now, id: 'a1' } }],
])('reads "%s"', (text, query) => {
  expect(read(text)).toMatchObject(query);
});

test.each([
  ['from=yesterday', '"from" is “yesterday”'],
  ['to=2027-01-01T00:00:00Z', 'in the future'],
  ['from=2026-03-14T11:00:00Z&to=2026-03-14T10:00:00Z', '"from" must be earlier than "to"'],
  ['last=32d', 'at most 31 days'],
  ['from=2020-01-01T00:00:00Z', 'at most 31 days'],
  ['last=0', '"last" is “0”'],
  ['last=1h&from=2026-03-14T11:00:00Z', 'not both'],
  ['cursor=2', '"cursor" is “2”'],
  ['cursor=99999999999999999999.a', '"cursor"'],
  ['limit=1001', 'from 0 to 1000'],
  ['limit=-1', '"limit"'],
  ['open=yes', '"open" is “yes”'],
])('refuses "%s"', (text, detail) => {
  expect(read(text)).toMatchObject({ problem: 400, detail: expect.stringContaining(detail) });
});
