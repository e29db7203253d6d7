import { expect, it } from 'vitest';
import { worstFirst } from '../present/summary';
import { troubledFleet } from '../testing/fleets';
import { listDeployments, listFindings } from './api-lists';

const summary = (name, owner) => ({
  cluster: 'eu',
  namespace: 'shop',
  name,
  owner,
  deletedAt: null,
  findings: [{ id: name }],
});
const fleet = { deployments: [summary('charges', 'money'), summary('mailer', 'growth'), summary('stray', null)] };
const findings = [
  { id: 'temporal', cluster: 'eu', affects: ['shop/charges'] },
  { id: 'unlisted', cluster: 'us', rule: 'SourceUnavailable' },
];

it.each([
  [[], 'synced', 'charges mailer stray temporal unlisted'],
  [[''], 'synced', 'charges mailer stray temporal unlisted'],
  [['money'], 'synced', 'charges temporal'],
  [['growth', '-'], 'synced', 'mailer stray'],
  [['mon'], 'synced', ''],
  [['growth'], 'failed', 'mailer unlisted'],
])('gives the owners %j their findings and those that affect them, with the listing %s', (owners, listing, ids) => {
  expect(
    listFindings(fleet, { findings, listing }, new URLSearchParams(owners.map((owner) => ['owner', owner])), '')
      .findings.map(({ id }) => id)
      .sort()
      .join(' '),
  ).toBe(ids);
});

const [deleted, calm, ...troubled] = troubledFleet(60);
const many = [
  ...troubled,
  { ...deleted, deletedAt: '2026-01-01T00:00:00Z' },
  { ...calm, health: 'healthy', findings: [] },
].sort(worstFirst);
const status = { listing: 'synced', findings: [] };
const lists = {
  deployments: (search, deployments = many) => listDeployments({ deployments }, new URLSearchParams(search), ''),
  findings: (search, deployments = many) => listFindings({ deployments }, status, new URLSearchParams(search), ''),
};

it.each([
  ['', 59],
  ['deleted=true', 60],
  ['show=deleted', 1],
  ['show=attention', 58],
  ['namespace=space-3', 2],
  ['owner=team-3&owner=team-4&q=service-001', 2],
])('?%s lists %i deployments, and has no next without a limit', (search, count) => {
  const { deployments, ...rest } = lists.deployments(search);
  expect([deployments.length, rest]).toEqual([count, {}]);
  const named = new Set(lists.findings(search).findings.map(({ name }) => name));
  expect(named).toEqual(new Set(deployments.flatMap((each) => (each.deletedAt ? [] : (each.findings[0]?.name ?? [])))));
});

it.each(Object.entries(lists))('pages the %s under a filter, though the last of a page goes away', (name, list) => {
  const first = list('show=attention&limit=10');
  const left = many.filter((each) => each.name !== first[name].at(-1).name);
  const seen = [...first[name]];
  for (let page = first; page.next; seen.push(...page[name])) page = list(page.next, left);
  expect(seen).toEqual([...new Set([...first[name], ...list('show=attention', left)[name]])]);
  expect(first[name]).toHaveLength(10);
});

it.each(['limit=0', 'limit=1001', 'limit=ten', 'limit=', 'cursor=x', 'cursor={}', 'show=bad', 'q=a&q=b'])(
  'refuses %s by its name',
  (search) => {
    const refusal = { problem: 400, detail: expect.stringContaining(`"${search.split('=')[0]}"`) };
    for (const list of Object.values(lists)) expect(list(search)).toMatchObject(refusal);
  },
);
