import { expect, test } from 'vitest';
import { encode, fillLinks, templateProblem, timeRange } from './templates';
import { cloudUiUrl, pinnedQuery, runUrl } from './temporal-ui';

const fill = (url, values, using) => fillLinks([{ label: 'Logs', url }], values, using).map((link) => link.url);

test('values are encoded once, and are never templates themselves', () => {
  expect(fill('https://x.example/{pod}?q={"a":"{queue}"}', { pod: "$&{queue}'/", queue: 'a b' })).toEqual([
    'https://x.example/%24%26%7Bqueue%7D%27%2F?q={"a":"a%20b"}',
  ]);
  expect(encode('\ud800😀')).toBe('%EF%BF%BD%F0%9F%98%80');
});

test('a link is left out when it lacks a value, or does not use the one asked for', () => {
  expect(fill('https://x.example/{pod}', { build: 'v1' })).toEqual([]);
  expect(fill('https://x.example/{constructor}', {})).toEqual([]);
  expect(fill('https://x.example/{build}', { build: 'v1', pod: 'p' }, 'pod')).toEqual([]);
});

test('a bad template says why', () => {
  expect(templateProblem('https://x.example/{pod}')).toBeNull();
  expect(templateProblem('javascript:void(0)')).toMatch('must begin with http');
  expect(templateProblem('https://x.example/{constructor}')).toMatch('unknown placeholder {constructor}');
});

test('a time range is rounded outwards', () => {
  const range = timeRange(Date.parse('2026-01-05T09:04:59Z'), Date.parse('2026-01-05T09:05:01Z'));
  expect(range).toMatchObject({ from: '2026-01-05T09:00:00.000Z', to: '2026-01-05T09:10:00.000Z' });
});

test("links into Temporal's UI", () => {
  const site = { namespace: 'a b', uiUrl: 'https://ui.example' };
  const run = { workflowId: 'test-shop/orders:v1-q', runId: 'r' };
  expect(runUrl(site, run)).toBe('https://ui.example/namespaces/a%20b/workflows/test-shop%2Forders%3Av1-q/r/history');
  expect([runUrl({ ...site, uiUrl: null }, run), runUrl(site, { ...run, runId: '' })]).toEqual([null, null]);
  expect(pinnedQuery('shop/orders', "v'1\\")).toMatch("Version='shop/orders:v\\'1\\\\' AND");
  expect(['a.b.tmprl.cloud:7233', 'tmprl.cloud.example:7233'].map(cloudUiUrl)).toEqual([
    'https://cloud.temporal.io',
    null,
  ]);
});
