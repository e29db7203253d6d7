import { expect, test } from 'vitest';
import { Inventory } from './inventory';
import { sendStatus } from './testing/fake-api';
import { startApi, until, watch } from './testing/harness';
import { CREATED, event, manifest, ownedBy, pod, workerDeployment, workload } from './testing/manifests';

const status = (buildID) => ({ targetVersion: { buildID, status: 'Current' } });
const legacy = (name, build = 'v1') => ({
  ...workerDeployment(name, {}, status(build)),
  kind: 'TemporalWorkerDeployment',
});
const withMetadata = (object, more) => ({ ...object, metadata: { ...object.metadata, ...more } });
const migrated = (object) => withMetadata(object, { labels: { 'temporal.io/migrated-to-wd': 'true' } });
const connection = (kind, hostPort, metadata = {}) => manifest(kind, 'temporal', { spec: { hostPort } }, metadata);
const controller = (container, namespace = 'shop', version = '9.9.9') => {
  const labels = {
    'app.kubernetes.io/name': 'temporal-worker-controller',
    'app.kubernetes.io/component': 'manager',
    'app.kubernetes.io/version': version,
  };
  const containers = [{ name: 'manager', image: 'twc:v1.12.0', ...container }];
  return manifest('Deployment', 'manager', { spec: { template: { spec: { containers } } } }, { labels, namespace });
};

function holding(objects, coverage = {}) {
  const inventory = new Inventory(
    () => {},
    (kind) => coverage[kind] ?? 'synced',
  );
  for (const [kind, list] of Object.entries(objects)) for (const object of list) inventory[kind].put(object);
  return inventory;
}

test('the rename loses no pod, connection or Event at any step', async () => {
  const old = legacy('orders');
  const child = workload(old, 'child', 'v1');
  const oldConnection = connection('TemporalConnection', 'a:1');
  const api = await startApi(old, child, pod(old, 'p', 'v1'), oldConnection, event(old, 'Old'));
  const { source, changed } = await watch(api);
  const twin = workerDeployment('orders');
  const shows = (resource) =>
    expect(source.facts('shop', 'orders')).toMatchObject({
      resource,
      pods: [{ name: 'p' }],
      connection: { hostPort: 'a:1' },
    });
  const after = async (step, resource) => {
    changed.length = 0;
    step();
    await until(() => expect(changed).toContain('orders'));
    shows(resource);
  };
  shows({ uid: old.metadata.uid, legacy: { hasTwin: false } });
  expect(source.facts('shop', 'orders').events).toMatchObject([{ reason: 'Old' }]);
  api.put(connection('Connection', 'a:1'));
  const waiting = { uid: old.metadata.uid, legacy: { hasTwin: true } };
  await after(() => api.put(twin), waiting);
  await after(() => api.put(withMetadata(child, ownedBy(twin))), waiting);
  await after(() => api.put(migrated(old)), waiting);
  await after(() => api.put({ ...twin, status: status('v1') }), { uid: twin.metadata.uid });
  await after(() => api.delete(old), { uid: twin.metadata.uid });
  expect(source.facts('shop', 'orders').resource.legacy).toBeUndefined();
});

test('a frozen legacy status is not shown while its twin may yet be listed, or after the twin is deleted', () => {
  const old = legacy('orders');
  const resourceOf = (...args) => holding(...args).facts('shop', 'orders').resource;
  expect(resourceOf({ legacyDeployments: [old] }, { workerDeployments: 'loading' })).toBeNull();
  expect(resourceOf({ legacyDeployments: [old] }, { workerDeployments: 'absent' })).not.toBeNull();
  expect(resourceOf({ legacyDeployments: [migrated(old)] })).toBeNull();
  const takenBack = { legacyDeployments: [migrated(old)], workloads: [workload(old, 'child', 'v1')] };
  expect(resourceOf(takenBack)).not.toBeNull();
});

test('children that a forbidden legacy object still owns are kept', () => {
  const workloads = [workload(legacy('orders'), 'child', 'v1')];
  const inventory = holding(
    { workerDeployments: [workerDeployment('orders')], workloads },
    { legacyDeployments: 'failed' },
  );
  expect(inventory.facts('shop', 'orders').workloads).toMatchObject([{ name: 'child' }]);
});

test('follows a ClusterConnection', async () => {
  const connectionRef = { objectRef: { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'temporal' } };
  const orders = workerDeployment('orders', { workerOptions: { connectionRef, temporalNamespace: 'default' } });
  const api = await startApi(orders);
  const { source, changed } = await watch(api, { namespaces: ['shop'] });
  expect(source.watches().filter(({ inUse }) => inUse)).toMatchObject([
    { kind: 'clusterConnections', namespace: null },
  ]);
  api.put(connection('ClusterConnection', 'shared:1', { namespace: undefined }));
  await until(() => expect(changed).toEqual(['orders']));
  expect(source.access('shop', 'orders')).toMatchObject({ hostPort: 'shared:1', clusterWide: true });
});

test.each([
  ['an old version left on the old address', 'new:1', ['new:1', 'old:1'], [undefined, true]],
  ['an edit that the controller has yet to apply', 'new:1', ['old:1', 'old:1'], [undefined, undefined]],
  ['a target that lags behind', 'new:1', ['old:1', 'new:1'], [undefined, undefined]],
])('older connections: %s', (_, hostPort, addresses, expected) => {
  const orders = workerDeployment('orders', {}, status('v0'));
  const env = (value) => [
    { name: 'TEMPORAL_ADDRESS', value },
    { name: 'TEMPORAL_NAMESPACE', value: 'default' },
  ];
  const workloads = addresses.map((address, n) => workload(orders, `w${n}`, `v${n}`, { env: env(address) }));
  const inventory = holding({
    workerDeployments: [orders],
    connections: [connection('Connection', hostPort)],
    workloads,
  });
  expect(inventory.facts('shop', 'orders').workloads.map((each) => each.keepsOldConnection)).toEqual(expected);
  expect(JSON.stringify(inventory.workloads.all())).not.toContain('old:1');
});

test.each([
  [[CREATED, '2026-01-01T00:00:09Z'], Date.parse(CREATED) + 9000],
  [[CREATED, undefined], null],
])('a version is healthy once all its worker groups are: %j', (times, healthyAt) => {
  const targetVersion = { buildID: 'v1', workerGroups: times.map((healthySince) => ({ healthySince })) };
  const inventory = holding({ workerDeployments: [workerDeployment('orders', {}, { targetVersion })] });
  expect(inventory.facts('shop', 'orders').resource.target.healthyAt).toBe(healthyAt);
});

test.each([
  ['2.19', 's1-temporal-default-a-b', true],
  ['2.20', 's1-temporal-default-a-b-shop-orders-1-0-RC', undefined],
  ['with no status', undefined, undefined],
])('tells whether KEDA %s reads the build ID', (_, metric, buildIgnored) => {
  const triggers = [
    { type: 'cpu' },
    { type: 'temporal', metadata: { taskQueue: 'a.b', workerDeploymentBuildId: '1.0-RC' } },
  ];
  const fields = { spec: { triggers }, status: metric && { externalMetricNames: [metric] } };
  const annotations = { 'autoscaling.keda.sh/paused-scale-in': 'true' };
  const [{ value }] = holding({
    scaledObjects: [manifest('ScaledObject', 's', fields, { annotations })],
  }).scaledObjects.all();
  expect([value.triggers[0].buildIgnored, value.pausedOnly]).toEqual([buildIgnored, 'in']);
});

test.each([
  [{}, '1.12.0', []],
  [{ image: 'twc@sha256:abc', env: [{ name: 'WATCH_NAMESPACES', value: 'a, b' }] }, '9.9.9', ['a', 'b']],
  [
    { image: 'twc:latest', args: ['--watch-namespaces=c'], env: [{ name: 'WATCH_NAMESPACES', value: 'a' }] },
    '9.9.9',
    ['c'],
  ],
  [{ args: ['--watch-namespaces', 'c,d'] }, '1.12.0', ['c', 'd']],
  [{ args: ['--watch-namespaces=$(OWN)'] }, '1.12.0', undefined],
  [{ env: [{ name: 'WATCH_NAMESPACES', valueFrom: { fieldRef: {} } }] }, '1.12.0', undefined],
])('reads the controller from %j', (container, version, watchNamespaces) => {
  const [{ value }] = holding({ controllers: [controller(container)] }).controllers.all();
  expect([value.version, value.watchNamespaces]).toEqual([version, watchNamespaces]);
});

test('finds a CRD without waiting for the slow retry, and asks only discovery meanwhile', async () => {
  const api = await startApi(legacy('orders'));
  api.unserved.add('temporalworkerdeployments');
  const { source } = await watch(api, { timing: { slowRetryMs: 3_600_000 } });
  const asked = (plural) => api.requests.filter((request) => request.plural === plural).length;
  const [lists, discoveries] = [asked('temporalworkerdeployments'), asked('v1alpha1')];
  await until(() => expect(asked('v1alpha1')).toBeGreaterThan(discoveries + 1));
  expect(asked('temporalworkerdeployments')).toBe(lists);
  api.unserved.clear();
  await until(() => expect(source.facts('shop', 'orders').resource).not.toBeNull());
});

const manager = controller({});

async function limitedTo(namespace, options, user = 'jo') {
  const api = await startApi(workerDeployment('orders'), workerDeployment('far', {}, {}, 'bank'), manager);
  api.intercept = ({ url }, response) =>
    url.searchParams.has('limit') &&
    !url.pathname.includes(`/namespaces/${namespace}/`) &&
    sendStatus(response, 403, `User "${user}" cannot list`);
  const { source } = await watch(api, options);
  return { api, source, of: (kind) => source.watches().filter((each) => each.kind === kind) };
}

test.each([
  ['the context', { home: 'shop' }, 'jo'],
  ['the service account', {}, 'system:serviceaccount:shop:rollcall'],
])('falls back to the namespace of %s, until the whole cluster is allowed', async (_, options, user) => {
  const { api, source, of } = await limitedTo('shop', options, user);
  expect(source.facts('shop', 'orders')).toMatchObject({
    resource: {},
    controllers: [{ version: '1.12.0' }],
    coverage: { workerDeployments: 'synced', pods: 'synced', controllers: 'synced', clusterConnections: 'failed' },
  });
  expect(source.facts('bank', 'far')).toMatchObject({ resource: null, coverage: { workerDeployments: 'failed' } });
  expect(of('workerDeployments')).toMatchObject([{ namespace: null, narrowedTo: 'shop' }, { namespace: 'shop' }]);
  expect(of('pods')).toMatchObject([{ namespace: 'shop', coverage: 'synced' }]);

  api.intercept = () => false;
  await until(() => expect(source.watches().filter(({ namespace, problem }) => namespace || problem)).toEqual([]));
  expect([source.facts('bank', 'far').resource, source.facts('shop', 'orders').resource]).not.toContain(null);
});

test("learns the UID of the controller's namespace once that is allowed, with no restart", async () => {
  const shop = manifest('Namespace', 'shop', {}, { namespace: undefined });
  const api = await startApi(workerDeployment('orders'), manager, shop);
  api.intercept = ({ plural }, response) => plural === 'shop' && sendStatus(response, 403, 'cannot get');
  const { source, changed } = await watch(api);
  await until(() => expect(api.requests.map(({ plural }) => plural)).toContain('shop'));
  expect(source.controllers()).toMatchObject([{ namespaceUid: null }]);
  api.intercept = () => false;
  await until(() => expect(source.controllers()).toMatchObject([{ namespaceUid: shop.metadata.uid }]));
  await until(() => expect(changed).toContain('orders'));
});

test('claims no fallback where the own namespace is forbidden too', async () => {
  const { source } = await limitedTo('shop', { home: 'elsewhere' });
  expect(source.watches().filter(({ namespace, narrowedTo }) => namespace || narrowedTo)).toEqual([]);
});

test('looks for the controller in the named namespaces, and its absence there proves nothing', async () => {
  const { api, source } = await limitedTo('shop', { namespaces: ['shop'] });
  expect(source.controllers()).toMatchObject([{ namespace: 'shop' }]);
  api.delete(manager);
  await until(() =>
    expect(source.facts('shop', 'orders')).toMatchObject({ controllers: [], coverage: { controllers: 'failed' } }),
  );
});
