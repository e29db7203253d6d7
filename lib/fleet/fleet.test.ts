import { describe, expect, it } from 'vitest';
import { openFindings, readFleetFilter } from './filter';
import { impactsOf } from './impacts';
import { explainMissing } from './missing';
import { heldRows } from './order';
import { viewFleet } from './view';

const rules = [{ id: 'NoActivePollers', title: 'Nothing polls', aliases: ['WaitingForPollers'] }];
const finding = (rule, more = {}) => ({
  id: rule,
  rule,
  title: rule,
  severity: 'critical',
  since: '',
  cards: [rule],
  explainedBy: [],
  ...more,
});
const summary = (name, health, more = {}) => ({
  cluster: 'eu',
  namespace: 'shop',
  name,
  health,
  deletedAt: null,
  rollout: { state: 'complete' },
  findings: [],
  queues: [],
  builds: [],
  pods: [],
  ...more,
});

const platform = finding('SourceUnavailable');
const orders = summary('orders', 'healthy', {
  rollout: { state: 'ramping' },
  builds: ['2.1-ab'],
  queues: [{ name: 'refunds' }],
  pods: ['worker-x2k'],
});
const mailer = summary('mailer', 'critical', {
  namespace: 'mail',
  findings: [finding('NoActivePollers', { buildId: 'v1' }), platform],
});
const legacy = summary('legacy', 'critical', { deletedAt: '2026-01-01T00:00:00Z', findings: [finding('GateFailed')] });
const search = summary('search', 'unknown');
const fleet = [orders, legacy, search, mailer];
const names = (summaries) => summaries.map(({ name }) => name);

const view = (deployments, filter, listing = 'synced') =>
  viewFleet({ deployments }, { listing, findings: [] }, readFleetFilter(new URLSearchParams(filter)), rules);

describe('filters', () => {
  it.each([
    [{}, ['mailer', 'search', 'orders']],
    [{ show: 'attention' }, ['mailer']],
    [{ show: 'rolling' }, ['orders']],
    [{ show: 'deleted' }, ['legacy']],
    [{ namespace: 'shop' }, ['search', 'orders']],
    [{ q: 'REFUNDS shop' }, ['orders']],
    [{ q: 'WaitingForPollers' }, ['mailer']],
    [{ q: '.*' }, []],
  ])('%j', (filter, expected) => {
    expect(names(view(fleet, filter).deployments)).toEqual(expected);
  });

  it('lists a shared finding once, and none of a deleted deployment', () => {
    expect(openFindings(fleet, [platform]).map(({ id }) => id)).toEqual(['NoActivePollers', 'SourceUnavailable']);
  });

  it.each([
    [fleet, 'synced', '1 of 3 deployments needs attention'],
    [[search], 'synced', 'The health of 1 deployment is unknown'],
    [[orders, search], 'synced', 'The health of 1 of 2 deployments is unknown'],
    [[orders], 'failed', '1 deployment seen, and there may be more'],
    [[orders], 'synced', '1 deployment, and it needs no attention'],
  ])('claims calm only with evidence (%#)', (deployments, listing, headline) => {
    expect(view(deployments, {}, listing).headline).toBe(headline);
  });
});

it('puts the one queue where tasks wait before the many where none does', () => {
  const dead = (taskQueue, impact, buildId = 'v1') =>
    finding('NoActivePollers', { taskQueue, impact, buildId, impactMarks: [], variant: 'all types' });
  const related = [
    dead('a', 'None waits.'),
    dead('c', '9 wait.'),
    dead('d', '5 wait.', 'v2'),
    { ...dead('e', '1 waits.'), variant: 'activities only' },
  ];
  expect(impactsOf({ lead: dead('b', 'None waits.'), causes: [], related })).toEqual([
    { text: '9 wait.', marks: [], queues: ['c'] },
    { text: 'None waits.', marks: [], queues: ['a', 'b'] },
  ]);
});

describe('live updates', () => {
  it('gives a row to one beyond the cap that turns critical, and takes none away', () => {
    expect(names(heldRows([mailer, search, orders], 2, ['eu/shop/search', 'eu/shop/orders']))).toEqual([
      'search',
      'orders',
      'mailer',
    ]);
    expect(names(heldRows([mailer, search, orders], 2, []))).toEqual(['mailer', 'search']);
  });

  it('holds rows in place', () => {
    expect(names(heldRows([mailer, search, orders], 3, ['eu/shop/orders', 'eu/shop/search']))).toEqual([
      'orders',
      'search',
      'mailer',
    ]);
  });
});

it.each([
  ['/d/eu/shop/ordres', ['/d/eu/shop/orders']],
  ['/d/us/shop/orders/v/2.1-ab', ['/d/eu/shop/orders/v/2.1-ab']],
  ['/d/eu/shop/orders/v/2.1', ['/d/eu/shop/orders/v/2.1-ab', '/d/eu/shop/orders']],
  ['/rules/NoPollers', ['/rules/NoActivePollers']],
  ['/d/eu/shop/orders-worker-eu', ['/d/eu/shop/orders']],
  ['/d/eu/shop/eu-orders', ['/d/eu/shop/orders']],
  ['/d/eu/shop/orders/v/2.1-ab/repor', ['/d/eu/shop/orders/v/2.1-ab/report', '/d/eu/shop/orders/v/2.1-ab']],
  ['/platfrom', ['/platform']],
  ['/%zz', []],
])('suggests where %s meant to go', (path, urls) => {
  expect(explainMissing(path, fleet, rules).suggestions.map(({ url }) => url)).toEqual(urls);
});
