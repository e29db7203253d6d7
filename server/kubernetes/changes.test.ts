import { expect, onTestFinished, test } from 'vitest';
import { startApi, until } from './testing/harness';
import { manifest, pod, workerDeployment, workload } from './testing/manifests';
import { WatchedCluster } from './watched-cluster';

function listen(api) {
  const target = { name: 'test', context: 'test', namespace: null, server: api.url, cluster: {}, user: {} };
  const source = new WatchedCluster(target, [], []);
  const told = [];
  onTestFinished(() => source.stop());
  source.start((namespace, name, isOwn) => told.push({ name, isOwn, ...source.facts(namespace, name).coverage }));
  const loading = () => source.watches().flatMap(({ kind, coverage }) => (coverage === 'loading' ? kind : []));
  const untilLoading = async (...kinds) => {
    await until(() => expect(loading()).toEqual(kinds));
    await new Promise((resolve) => setImmediate(resolve));
  };
  return { source, told, untilLoading };
}

/** Keeps the lists of these kinds unanswered, and gives the way to let a kind through. */
function holdBack(api, ...plurals) {
  const held = new Map(plurals.map((plural) => [plural, []]));
  api.intercept = ({ plural, url }, response) => Boolean(held.get(plural)?.push({ url, response }));
  return (plural) => {
    const requests = held.get(plural);
    held.delete(plural);
    for (const { url, response } of requests) void fetch(url).then(async (answer) => response.end(await answer.text()));
  };
}

test('a deployment is named when the long lists have ended, and at once for its own pod after that', async () => {
  const orders = workerDeployment('orders');
  const connection = manifest('Connection', 'temporal', { spec: { hostPort: 'temporal:7233' } });
  const api = await startApi(orders, connection, workload(orders, 'orders-v1', 'v1'), pod(orders, 'first', 'v1'));
  const release = holdBack(api, 'connections', 'pods');
  const { told, untilLoading } = listen(api);
  await untilLoading('connections', 'pods', 'events');
  expect(told.splice(0)).not.toEqual([]);

  release('connections');
  await untilLoading('pods', 'events');
  expect(told).toEqual([]);

  release('pods');
  await untilLoading();
  expect(told.at(-1)).toMatchObject({ name: 'orders', connections: 'synced', pods: 'synced', events: 'synced' });
  expect(told.splice(0).filter(({ isOwn }) => isOwn)).toEqual([]);

  api.put(pod(orders, 'second', 'v1'));
  await until(() => expect(told).toMatchObject([{ name: 'orders', isOwn: true }]));
});

test('a deployment that is not there hears of a change in coverage, until it is forgotten', async () => {
  const api = await startApi();
  const release = holdBack(api, 'pods');
  const { source, told, untilLoading } = listen(api);
  await untilLoading('pods', 'events');
  for (const name of ['in-doubt', 'deleted']) source.facts('shop', name);
  source.forget('shop', 'deleted');
  release('pods');
  await untilLoading();
  expect(new Set(told.map(({ name }) => name))).toEqual(new Set(['in-doubt']));
});
