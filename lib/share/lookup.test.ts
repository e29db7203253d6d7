import { expect, it } from 'vitest';
import { findDeployment, findFleet, findInClusters, findVerdict } from './lookup';

const start = '2026-03-14T07:00:00.000Z';
const born = '2026-03-14T07:30:00.000Z';
const ref = { cluster: 'eu', namespace: 'shop', name: 'orders' };
const query = (at) => new URLSearchParams(at ? { at } : {});
const holding = (...builds) => ({ versions: builds.map((buildId) => ({ buildId })) });

function dashboard(listing = 'synced') {
  const deployments = [
    { ...ref, health: 'healthy', builds: ['v2', 'v1'] },
    { ...ref, cluster: 'us', health: 'critical', builds: ['v1'] },
  ];
  return {
    status: () => ({ now: '2026-03-14T08:00:00.000Z', listing, sources: [{ cluster: 'eu' }] }),
    fleet: () => ({ deployments }),
    deployment: async ({ name }) => (name === 'orders' ? holding('v2', 'v1') : null),
    timeline: async () => ({ events: [{ buildId: 'v2', momentAt: born }] }),
    historyStart: async () => Date.parse(start),
    deploymentAt: async (_, at) =>
      at < Date.parse(start) ? null : { status: { now: new Date(at).toISOString() }, deployment: holding('v1') },
  };
}

it.each([
  [undefined, '2026-03-14T06:00:00Z', `/d/eu/shop/orders?at=${start}`],
  ['v2', '2026-03-14T07:10:00Z', `/d/eu/shop/orders/v/v2?at=${born}`],
])('leads from before the history of %s to its first moment', async (buildId, at, url) => {
  expect(await findDeployment(dashboard(), { ...ref, buildId }, query(at))).toMatchObject({
    problem: 404,
    links: [{ url }, {}],
  });
});

it.each([
  ['synced', 404],
  ['forbidden', 503],
])('takes an unknown name for absent only if the list is complete: %s', async (listing, problem) => {
  expect(await findDeployment(dashboard(listing), { ...ref, name: 'x' }, query())).toMatchObject({ problem });
  expect(findInClusters(dashboard(listing), { ...ref, name: 'x' }, query())).toMatchObject({ problem });
});

it('gives the live verdict while history cannot be read', async () => {
  const broken = { ...dashboard(), timeline: () => Promise.reject(new Error('No database')) };
  expect(await findVerdict(broken, ref, query())).toMatchObject({ at: null, deployment: holding('v2', 'v1') });
});

it('offers each cluster that has the build, and keeps the moment', () => {
  const urls = (buildId) => findInClusters(dashboard(), { ...ref, buildId }, query(start)).map(({ url }) => url);
  expect(urls()).toEqual([`/d/eu/shop/orders?at=${start}`, `/d/us/shop/orders?at=${start}`]);
  expect(urls('v2')).toEqual([`/d/eu/shop/orders/v/v2?at=${start}`]);
  expect(findInClusters(dashboard(), { ...ref, buildId: 'v3' }, query()).links).toContainEqual({
    label: 'v2',
    url: '/d/eu/shop/orders/v/v2',
  });
});

it.each([
  ['another cluster', { cluster: 'asia' }, undefined],
  ['the past', {}, '2020-01-01T00:00:00Z'],
])('does not promise that an unknown name in %s will appear', async (_, place, at) => {
  const found = await findDeployment(dashboard('failed'), { ...ref, name: 'x', ...place }, query(at));
  expect(found).toMatchObject({ problem: 404 });
});

it.each([findFleet, (away, asked) => findVerdict(away, ref, asked)])(
  'says why the past cannot be read',
  async (find) => {
    const refuse = () => Promise.reject(new Error('ECONNREFUSED'));
    const broken = { ...dashboard(), fleetAt: refuse, deploymentAt: refuse };
    const having = (historyProblem) => ({ ...broken, status: () => ({ ...broken.status(), historyProblem }) });
    expect(await find(having('PostgreSQL refuses the connection'), query(born))).toMatchObject({
      problem: 503,
      detail: expect.stringContaining('PostgreSQL refuses the connection.'),
    });
    await expect(find(having(null), query(born))).rejects.toThrow('ECONNREFUSED');
  },
);
