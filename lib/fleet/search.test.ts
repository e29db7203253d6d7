import { expect, it } from 'vitest';
import { filterFleet } from './filter';
import { readingsOf } from './pasted';
import { searchFleet } from './search';

const rules = [
  { id: 'NoActivePollers', title: 'No active pollers', aliases: ['WaitingForPollers'] },
  { id: 'PodsCrashing', title: 'Pods crashing', aliases: ['OOMKilled'] },
];
const summary = (name, { queues = [], ...more } = {}) => ({
  cluster: 'eu',
  namespace: 'shop',
  name,
  owner: null,
  health: 'healthy',
  deletedAt: null,
  rollout: { state: 'complete' },
  findings: [],
  queues: queues.map((name) => ({ name })),
  builds: [],
  pods: [],
  ...more,
});

const pod = 'pay-worker-1-2-ab-7dc6b-x2kqp';
const sha = '0123456789abcdef0123456789abcdef01234567-8d45';
const crash = { quote: 'FATAL: password authentication failed for user "cart"' };
const fleet = [
  summary('pay-worker-eu', { builds: ['1.2-ab'] }),
  summary('pay-reports', { owner: 'money', queues: ['pay-reports'] }),
  summary('pay-worker', {
    owner: 'money',
    queues: ['pay', 'refunds', 'jobs:high@7'],
    builds: ['1.20', '1.2-ab', '1.2'],
    pods: [pod],
  }),
  summary('order-fulfillment', { builds: ['9.9', sha], pods: ['order-fulf-0123456789-5c31df154d-7dc6b-live1'] }),
  summary('mailer', {
    namespace: 'mail',
    builds: ['v7'],
    findings: [
      { rule: 'NoActivePollers', title: 'No active pollers', buildId: 'v7' },
      { rule: 'PodsCrashing', title: 'Out of memory', buildId: 'v7', crash },
      { rule: 'TaskQueueUnserved', title: 'Task queue unserved', taskQueue: 'e-post' },
    ],
  }),
];
const worker = '/d/eu/shop/pay-worker';
const build = `${worker}/v/1.2-ab`;
const long = `/d/eu/shop/order-fulfillment/v/${sha}`;
const search = (query, deployments = fleet) => searchFleet(deployments, rules, query);
const filtered = (q) => filterFleet(fleet, { namespace: '', owner: '', q }, rules).map(({ name }) => name);

it.each([
  ['pay', 'Queue', worker],
  ['ord', 'Deployment', '/d/eu/shop/order-fulfillment'],
  ['refunds', 'Queue', worker],
  ['jobs:high@\u200b7', 'Queue', worker],
  ['fulfillment 9.', 'Build', '/d/eu/shop/order-fulfillment/v/9.9'],
  ['pay-worker', 'Deployment', worker],
  ['shop/pay-worker', 'Deployment', worker],
  ['workerdeployment.temporal.io/pay-worker', 'Deployment', worker],
  ['“pay-worker”,', 'Deployment', worker],
  ['jobs:high@7', 'Queue', worker],
  ['e-post', 'Queue', '/d/eu/mail/mailer'],
  ['x2k', 'Pod', build],
  [`pod/${pod}`, 'Pod', build],
  [`shop/${pod}`, 'Pod', build],
  [`123@${pod}@`, 'Pod', build],
  [`1@${pod}.workers.shop.svc@6f1c-42`, 'Pod', build],
  ['pay-worker-1-2-ab-7dc6b-gone1', 'Build', build],
  ['7@pay-worker-1-2-ab-7dc6b-gone1@', 'Build', build],
  ['pay-worker-1-2-7dc6b-gone1', 'Build', `${worker}/v/1.2`],
  ['deployment.apps/pay-worker-1-20', 'Build', `${worker}/v/1.20`],
  ['live1', 'Pod', long],
  ['order-fulf-0123456789-5c31df154d-7dc6b-gone1', 'Build', long],
  ['shop/pay-worker:1.2-ab', 'Build', build],
  ['shop/pay-worker.1.2-ab', 'Build', build],
  ['shop/pay-worker:1.2', 'Build', `${worker}/v/1.2`],
  ['registry.example:5000/acme/pay-worker:1.20', 'Build', `${worker}/v/1.20`],
  ['refunds 1.2-ab', 'Build', build],
  ['1.2-AB\tpay\n', 'Build', build],
  ['out of memory', 'Finding', '/d/eu/mail/mailer/v/v7'],
  ['password authentication failed', 'Finding', '/d/eu/mail/mailer/v/v7'],
  ['money reports', 'Deployment', '/d/eu/shop/pay-reports'],
])('opens the right page for %j, and the filter keeps that deployment', (query, kind, url) => {
  expect(search(query).hits[0]).toMatchObject({ kind, url });
  expect(filtered(query)).toContain(url.split('/')[4]);
});

it.each([
  'mail/pay-worker',
  'shop/pay-worker:9.9',
  'refunds v7',
  'pay-worker-3-0-7dc6b-gone1',
  'order-fulf-0123456789-nothex-7dc6b-gone1',
  'authent',
  '.*',
  '""',
])('finds nothing for %j', (query) => {
  expect([search(query), filtered(query)]).toEqual([{ hits: [], more: 0 }, []]);
});

it('offers an owner before its deployments', () => {
  expect(search('money').hits).toMatchObject([
    { kind: 'Owner', detail: '2 deployments', url: '/?owner=money' },
    { label: 'pay-reports', detail: 'eu · shop · money' },
    { label: 'pay-worker' },
  ]);
  expect(filtered('money')).toEqual(['pay-reports', 'pay-worker']);
});

it('does not repeat a deployment as the queue of its own name', () => {
  expect(search('pay-reports').hits.map(({ kind }) => kind)).toEqual(['Deployment']);
});

it('finds the same by a rule and by its alias', () => {
  const { hits } = search('WaitingForPollers');
  expect(hits.map(({ url }) => url)).toEqual(['/d/eu/mail/mailer/v/v7', '/rules/NoActivePollers']);
  expect(search('NoActivePollers').hits).toEqual(hits);
});

it('finds the exact match behind any number of others, and counts those that it leaves out', () => {
  const many = Array.from({ length: 30 }, (_, index) => summary(`pay-${index}`));
  const gone = summary('pay', { deletedAt: '2026-01-01T00:00:00Z' });
  const { hits, more } = search('pay', [...many, gone, summary('worker', { queues: ['pay'] })]);
  expect(hits.slice(0, 3).map(({ kind, detail }) => `${kind} ${detail}`)).toEqual([
    'Queue eu/shop/worker',
    'Deployment eu · shop · deleted',
    'Deployment eu · shop',
  ]);
  expect([hits.length, more]).toEqual([7, 25]);
});

it('offers every build that a shortened name fits, and guesses none for a live pod', () => {
  const builds = ['2026.01.05-second-8d45', '2026.01.05-first-77bd'];
  const name = 'order-fulf-2026-01-05-5c31df154d-7dc6b';
  const dated = [summary('order-fulfillment-of-the-warehouse', { builds, pods: [`${name}-live1`] })];
  expect(search(`${name}-gone1`, dated).hits.map(({ label }) => label)).toEqual(builds);
  expect(search('live1', dated).hits[0].url).toBe('/d/eu/shop/order-fulfillment-of-the-warehouse');
});

it.each([
  ['words', 'a '.repeat(4000)],
  ['names in one word', 'a/'.repeat(4000)],
  ['letters', 'a'.repeat(8000)],
])('looks for only so many %s in each deployment', (_, query) => {
  for (const words of readingsOf(query)) {
    expect(words.length).toBeLessThanOrEqual(20);
    expect(words.join('').length).toBeLessThanOrEqual(500);
  }
  expect(filterFleet([summary('a'.repeat(500))], { owner: '', namespace: '', q: query }, rules)).toHaveLength(1);
});
