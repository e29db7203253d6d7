import { expect, test } from 'vitest';
import { Inventory } from './inventory';
import { startApi, until, watch } from './testing/harness';
import { CREATED, event, manifest, ownedBy, pod, workerDeployment, workload } from './testing/manifests';

const names = (items) => items.map(({ name }) => name);
const at = (second) => `2026-01-01T00:00:${String(second).padStart(2, '0')}Z`;
const hpa = (name, target, kind = 'Deployment', metadata = {}) =>
  manifest(
    'HorizontalPodAutoscaler',
    name,
    { spec: { scaleTargetRef: { kind, name: target }, maxReplicas: 5 } },
    metadata,
  );

async function factsOf(...objects) {
  return (await watch(await startApi(...objects))).source.facts('shop', 'orders');
}

test('reads a rollout, and tolerates what it does not know', async () => {
  const spec = {
    replicas: 9,
    deployment: { replicas: 3 },
    workerOptions: { connectionRef: { objectRef: { kind: 'Connection', name: 'cloud' } }, temporalNamespace: 'prod' },
    rollout: { strategy: 'Future', steps: [{ rampPercentage: 10, pauseDuration: '1m30s' }], novelty: 1 },
    sunset: { deleteDelay: '0s' },
  };
  const status = {
    targetVersion: { buildID: 'v2', status: 'Ramping', rampPercentage: 0, rampLastModifiedAt: at(5) },
    deprecatedVersions: [{ buildID: 'v0', status: 'Drained', drainedSince: at(1) }],
    conditions: [{ type: 'Ready', status: 'Unknown', observedGeneration: 4 }],
  };
  const connection = manifest('Connection', 'cloud', { spec: { hostPort: 'temporal:7233' } });
  expect(await factsOf(workerDeployment('orders', spec, status), connection)).toMatchObject({
    malformed: [],
    connection: { name: 'cloud', hostPort: 'temporal:7233' },
    resource: {
      replicas: 3,
      observedGeneration: 4,
      strategy: 'Future',
      steps: [{ percentage: 10, pauseMs: 90_000 }],
      scaledownDelayMs: 3_600_000,
      deleteDelayMs: 0,
      target: { buildId: 'v2', rampPercentage: 0, rampChangedAt: Date.parse(at(5)) },
      current: null,
      deprecated: [{ buildId: 'v0', drainedAt: Date.parse(at(1)), eligibleForDeletion: false }],
      conditions: [{ type: 'Ready', status: null }],
    },
  });
});

test('never takes a Connection for the ClusterConnection of the same name', async () => {
  const connectionRef = { objectRef: { kind: 'ClusterConnection', name: 'temporal' } };
  const facts = await factsOf(
    workerDeployment('orders', { workerOptions: { connectionRef, temporalNamespace: 'default' } }),
    manifest('Connection', 'temporal', { spec: { hostPort: 'other:7233' } }),
  );
  expect(facts).toMatchObject({ connection: null, malformed: [], resource: { clusterConnection: true } });
});

test('keeps apart two deployments whose labels are the same', async () => {
  const [dotted, dashed] = [workerDeployment('a.b'), workerDeployment('a-b')];
  const api = await startApi(dotted, dashed, workload(dotted, 'x', 'v1'), workload(dashed, 'y', 'v1'));
  const { source, changed } = await watch(api);
  api.put(pod(dotted, 'y-like', 'v1'), hpa('y-like', 'x'), hpa('foreign', 'x', 'StatefulSet'));
  await until(() => {
    const { workloads, pods, autoscalers } = source.facts('shop', 'a.b');
    expect([workloads, pods, autoscalers].map(names)).toEqual([['x'], ['y-like'], ['y-like']]);
    expect(new Set(changed)).toEqual(new Set(['a.b']));
  });
  expect(source.facts('shop', 'a-b')).toMatchObject({ workloads: [{ name: 'y' }], pods: [], autoscalers: [] });

  api.delete(dotted);
  await until(() => expect(source.facts('shop', 'a.b')).toMatchObject({ resource: null, workloads: [], pods: [] }));
});

test('reads pods, autoscalers, templates and the controller', async () => {
  const orders = workerDeployment('orders');
  const child = workload(orders, 'child', 'v1');
  child.metadata.managedFields = [
    { manager: 'keda', time: at(2), fieldsV1: { 'f:spec': { 'f:replicas': {} } } },
    { manager: 'later', time: at(3), fieldsV1: { 'f:status': { 'f:replicas': {} } } },
  ];
  const crashing = {
    name: 'worker',
    restartCount: 3,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 1, finishedAt: at(9) } },
  };
  const triggers = [
    { type: 'cpu' },
    { type: 'temporal', metadata: { taskQueue: 'q', queueTypes: 'workflow, activity' } },
  ];
  const scaler = manifest(
    'ScaledObject',
    'scaler',
    { spec: { scaleTargetRef: { name: 'child' }, minReplicaCount: 2, idleReplicaCount: 0, triggers } },
    { annotations: { 'autoscaling.keda.sh/paused-replicas': '0' } },
  );
  const labels = { 'app.kubernetes.io/name': 'temporal-worker-controller', 'app.kubernetes.io/component': 'manager' };
  const containers = [{ name: 'manager', image: 'registry:5000/controller:v1.12.0@sha256:abc' }];
  const api = await startApi(
    orders,
    child,
    pod(orders, `${'p'.repeat(62)}-tail`, 'v1', { containerStatuses: [crashing] }),
    scaler,
    hpa('keda-hpa', 'child', 'Deployment', ownedBy(scaler)),
    manifest('WorkerResourceTemplate', 't', { spec: { workerDeploymentRef: { name: 'orders' }, template: scaler } }),
    manifest(
      'Deployment',
      'manager',
      { spec: { template: { spec: { containers } } } },
      { labels, namespace: 'system' },
    ),
    manifest('Namespace', 'system', {}, { namespace: undefined, uid: 'system-uid' }),
  );
  const { source } = await watch(api);
  await until(() => expect(source.facts('shop', 'orders').controllers[0].namespaceUid).toBe('system-uid'));
  expect(source.facts('shop', 'orders')).toMatchObject({
    malformed: [],
    resource: { target: null, replicas: null, createdAt: Date.parse(CREATED) },
    workloads: [{ buildId: 'v1', wanted: 2, ready: 0, scaledBy: 'keda' }],
    pods: [
      {
        hostname: 'p'.repeat(62),
        containers: [{ restarts: 3, startedAt: null, previousExit: { code: 1, finishedAt: Date.parse(at(9)) } }],
      },
    ],
    autoscalers: [
      {
        buildId: 'v1',
        min: 0,
        pollingIntervalMs: 30_000,
        paused: true,
        pausedReplicas: 0,
        triggers: [{ taskQueue: 'q', queueTypes: ['workflow', 'activity'], buildId: null }],
      },
      { buildId: 'v1', ownedBy: 'scaler', min: 1, max: 5 },
    ],
    templates: [{ name: 't', kind: 'ScaledObject' }],
    controllers: [{ namespace: 'system', version: '1.12.0' }],
  });
});

test('a malformed object marks only its own deployment', async () => {
  const [orders, sound] = [workerDeployment('orders'), workerDeployment('sound')];
  const api = await startApi(
    orders,
    sound,
    workerDeployment('broken', { sunset: { deleteDelay: 'soon' } }),
    workload(orders, 'child', 'v1'),
    pod(orders, 'bad', 'v1', { containerStatuses: 'MARKER' }),
    pod(orders, 'good', 'v1'),
  );
  const { source } = await watch(api);
  const facts = source.facts('shop', 'orders');
  expect(facts).toMatchObject({ pods: [{ name: 'good' }], malformed: [{ kind: 'pods', name: 'bad' }] });
  expect(facts.malformed[0].reason).toMatch(/^status\.containerStatuses: (?!.*MARKER)/);
  expect(source.facts('shop', 'sound').malformed).toEqual([]);
  expect(source.facts('shop', 'broken')).toMatchObject({
    resource: null,
    malformed: [{ kind: 'workerDeployments', reason: 'spec.sunset.deleteDelay: not a duration' }],
  });
});

test('holds env values, args and annotations only as fingerprints', () => {
  const inventory = new Inventory(() => {});
  const container = (value) => ({ env: [{ name: 'KEY', value }], args: [value], command: ['MARKER'] });
  const orders = workerDeployment('orders', { rollout: { gate: { workflowType: 'Gate', input: 'MARKER' } } });
  inventory.workerDeployments.put(orders);
  inventory.workloads.put(workload(orders, 'a', 'v1', container('MARKER-1'), { note: 'MARKER' }));
  inventory.workloads.put(workload(orders, 'b', 'v2', container('MARKER-2'), { note: 'MARKER' }));
  inventory.pods.put(pod(orders, 'p', 'v1', {}, container('MARKER')));
  const held = [inventory.workerDeployments, inventory.workloads, inventory.pods].flatMap((kind) => kind.all());
  expect(held).toHaveLength(4);
  expect(JSON.stringify(held)).not.toContain('MARKER');

  const [a, b] = inventory.facts('shop', 'orders').workloads;
  expect([a.containers[0].env, a.containers[0].args, a.annotations].map(names)).toEqual([
    ['KEY'],
    ['command', 'args'],
    ['note'],
  ]);
  expect(a.containers[0].env).not.toEqual(b.containers[0].env);
  expect(a.annotations).toEqual(b.annotations);
});

test('tells of a change only when a kept field changed', async () => {
  const orders = workerDeployment('orders');
  const api = await startApi(orders);
  const { changed } = await watch(api);
  api.put({ ...orders, status: { versionConflictToken: 'new' } }, workerDeployment('marker'));
  await until(() => expect(changed).toEqual(['marker']));
});

test('shows Events of both recorders, newest first, even those that came before their object', async () => {
  const orders = workerDeployment('orders');
  const worker = pod(orders, 'p', 'v1');
  const api = await startApi(
    orders,
    workload(orders, 'child', 'v1'),
    event(orders, 'Series', { eventTime: at(1), series: { count: 7, lastObservedTime: at(30) } }),
    event(worker, 'BackOff', { count: 2, lastTimestamp: at(20) }),
    event(worker, 'Pulled', { type: 'Normal' }),
    event(workerDeployment('orders'), 'OfANamesake'),
  );
  const { source } = await watch(api);
  api.put(worker);
  await until(() =>
    expect(source.facts('shop', 'orders').events).toMatchObject([
      { reason: 'Series', count: 7, lastAt: Date.parse(at(30)), buildId: null },
      { reason: 'BackOff', count: 2, objectName: 'p', buildId: 'v1', warning: true },
    ]),
  );
});

test("a flood of strangers' Events neither grows without bound nor pushes out ours", () => {
  const inventory = new Inventory(() => {});
  const orders = workerDeployment('orders');
  inventory.workerDeployments.put(orders);
  inventory.events.put(event(orders, 'Ours'));
  for (let n = 0; n < 5000; n++) inventory.events.put(event(manifest('Pod', `stranger-${n}`), 'BackOff'));
  expect(inventory.events.all()).toHaveLength(2001);
  expect(inventory.facts('shop', 'orders').events).toMatchObject([{ reason: 'Ours' }]);
});
