import { expect, it } from 'vitest';
import { findingsFor } from './owners';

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
    findingsFor(fleet, { findings, listing }, owners)
      .map(({ id }) => id)
      .join(' '),
  ).toBe(ids);
});
