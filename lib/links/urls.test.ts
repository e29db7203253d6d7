import { expect, it } from 'vitest';
import { apiUrl, atMoment, isWebUrl, linkBase, pageUrl, parseStreamSubject } from './urls';

const ref = { cluster: 'eu', namespace: 'shop', name: 'orders' };

it('keeps a build ID inside its segment', () => {
  expect(pageUrl.version(ref, 'a/b?c#%')).toBe('/d/eu/shop/orders/v/a%2Fb%3Fc%23%25');
});

it("names a report's zone even when it is UTC, since a link with none follows its reader's", () => {
  expect([pageUrl.report(ref, 'v1'), pageUrl.report(ref, 'v1', 'UTC')]).toEqual([
    '/d/eu/shop/orders/v/v1/report',
    '/d/eu/shop/orders/v/v1/report?tz=UTC',
  ]);
});

it.each(['fleet', 'status', ref])('reads back the stream subject %j', (subject) => {
  expect(parseStreamSubject(new URL(apiUrl.stream(subject), 'http://localhost').searchParams)).toEqual(subject);
});

it.each(['subject=x', 'deployment=', 'deployment=a/b', 'deployment=a/b/c/d', 'deployment=a/b/c&subject=status'])(
  'refuses the stream query %s',
  (query) => {
    expect(parseStreamSubject(new URLSearchParams(query))).toBeNull();
  },
);

it('freezes and thaws a link, keeping its filters', () => {
  const frozen = atMoment('/?at=1&q=a%26b', '2026-03-14T07:56:42Z');
  expect([frozen, atMoment(frozen, null)]).toEqual(['/?at=2026-03-14T07:56:42Z&q=a%26b', '/?q=a%26b']);
});

it('hands out links under the public URL, else under the address that was asked for', () => {
  const headers = new Headers({ host: 'r.internal', 'x-forwarded-proto': 'https' });
  expect([linkBase('https://r.example', headers), linkBase(null, headers)]).toEqual([
    'https://r.example',
    'https://r.internal',
  ]);
});

it('links only to the web', () => {
  expect(['https://logs.example', 'javascript:void 0', 'data:,x'].map(isWebUrl)).toEqual([true, false, false]);
});
