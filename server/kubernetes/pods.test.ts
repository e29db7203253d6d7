import { describe, expect, test } from 'vitest';
import { World } from '@/lib/testing/world';
import { Inventory } from './inventory';
import { eventParser } from './parse/events';
import { startApi, until, watch } from './testing/harness';
import { CREATED, event, manifest, pod, workerDeployment, workload } from './testing/manifests';

const orders = workerDeployment('orders');
const variable = (name, value = 'MARKER') => ({ name, value });

/** A child Deployment, with what the controller adds to every one. */
function child(buildId, edit = () => {}) {
  const object = workload(orders, `orders-${buildId}`, buildId);
  const { template } = object.spec;
  const [worker] = template.spec.containers;
  template.metadata = {
    labels: { ...object.metadata.labels },
    annotations: { 'temporal.io/pod-template-spec-hash': String(edit) },
  };
  worker.env = [
    variable('A'),
    variable('B'),
    variable('TEMPORAL_ADDRESS'),
    ...worker.env,
    variable('TEMPORAL_WORKER_BUILD_ID', buildId),
  ];
  worker.volumeMounts = [{ name: 'temporal-tls', mountPath: '/etc/temporal/tls' }];
  template.spec.volumes = [{ name: 'temporal-tls', secret: { secretName: buildId } }];
  edit({ ...template, worker, object });
  return object;
}

/** The changes of the last of these Deployments, each of which was current in turn. */
function changesOf(...children) {
  const inventory = new Inventory(() => {});
  inventory.workerDeployments.put(orders);
  for (const each of children) inventory.workloads.put(each);
  expect(JSON.stringify(inventory.workloads.all())).not.toContain('MARKER');
  const world = new World();
  for (const parsed of inventory.facts('shop', 'orders').workloads) {
    const build = world.deploy(parsed.buildId).start();
    build.workload = { ...parsed, createdAt: world.now };
    world.run().temporal.promote(parsed.buildId);
    world.run();
  }
  return world.view.versions[0].changes;
}

const brief = ({ items }) =>
  items.map(({ area, container, name, change }) => [area, container, name, change].filter(Boolean).join(' '));

describe('changes between builds', () => {
  const probe = { httpGet: { httpHeaders: [variable('Authorization')] } };
  test.each([
    [[], () => {}],
    [['volumes rates added'], ({ spec }) => spec.volumes.push({ name: 'rates', configMap: { name: 'MARKER' } })],
    [['mounts worker /rates added'], ({ worker }) => worker.volumeMounts.push({ name: 'rates', mountPath: '/rates' })],
    [['probes worker livenessProbe added'], ({ worker }) => Object.assign(worker, { livenessProbe: probe })],
    [['settings worker lifecycle added'], ({ worker }) => Object.assign(worker, { lifecycle: { preStop: probe } })],
    [['settings nodeSelector added'], ({ spec }) => Object.assign(spec, { nodeSelector: { pool: 'MARKER' } })],
    [['template template changed'], ({ spec }) => Object.assign(spec, { fieldOfTomorrow: 'MARKER' })],
    [['labels team added'], ({ metadata }) => Object.assign(metadata.labels, { team: 'MARKER' })],
    [
      ['container migrate added'],
      ({ spec }) => Object.assign(spec, { initContainers: [{ name: 'migrate', args: ['MARKER'] }] }),
    ],
    [['env worker TEMPORAL_API_KEY added'], ({ worker }) => worker.env.unshift(variable('TEMPORAL_API_KEY'))],
    [['template template changed'], ({ worker }) => worker.env.splice(0, 2, variable('B'), variable('A'))],
  ])('lists %j, and holds no value', (expected, edit) => {
    expect(brief(changesOf(child('v1'), child('v2', edit)))).toEqual(expected);
  });
});

describe('an edit of the Deployment itself', () => {
  const owning = (worker) => ({ 'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"worker"}': worker } } } });
  const manager = (name, spec) => ({ manager: name, time: CREATED, fieldsV1: { 'f:spec': spec } });
  const edited = ({ worker, object }) => {
    worker.env.push(variable('LEVEL'));
    object.metadata.managedFields = [
      manager('manager', { 'f:selector': {}, ...owning({ '.': {}, 'f:image': {} }) }),
      manager('keda', { 'f:replicas': {} }),
      manager(
        'kubectl-set',
        owning({
          'f:env': { 'k:{"name":"A"}': { 'f:value': {} }, 'k:{"name":"LEVEL"}': { '.': {}, 'f:value': {} }, 'k:{': {} },
        }),
      ),
    ];
  };

  test.each([
    ['the first build', [], 'v2'],
    ['a later build', [child('v1')], 'v1'],
  ])('of %s is listed once, with who made it', (_, earlier, from) => {
    const changes = changesOf(...earlier, child('v2', edited));
    expect(brief(changes)).toEqual(['env worker A changed', 'env worker LEVEL added']);
    expect(changes).toMatchObject({
      from,
      items: [{ drift: { by: 'kubectl-set' } }, { drift: { by: 'kubectl-set' } }],
    });
  });
});

test('keeps what tells the worker, a probe and a disruption', () => {
  const inventory = new Inventory(() => {});
  const annotations = { 'kubectl.kubernetes.io/default-container': 'worker' };
  const worker = pod(orders, 'p', 'v1', {
    message: 'Low on memory',
    conditions: [{ type: 'DisruptionTarget', status: 'True' }],
    containerStatuses: [{ name: 'worker', ready: false, started: true }],
  });
  worker.spec.initContainers = [{ name: 'mesh', restartPolicy: 'Always' }];
  const unhealthy = event(worker, 'Unhealthy');
  unhealthy.involvedObject.fieldPath = 'spec.initContainers{mesh}';
  inventory.workerDeployments.put(orders);
  inventory.workloads.put(workload(orders, 'a', 'v1', {}, annotations));
  inventory.pods.put(worker);
  inventory.events.put(unhealthy);
  expect(inventory.facts('shop', 'orders')).toMatchObject({
    workloads: [
      { containers: [{ isDefault: true }], selector: 'temporal.io/deployment-name=orders,temporal.io/build-id=v1' },
    ],
    pods: [
      {
        message: 'Low on memory',
        conditions: [{ type: 'DisruptionTarget' }],
        containers: [{ ready: false, started: true }, { sidecar: true }],
      },
    ],
    events: [{ container: 'mesh' }],
  });
});

test.each([
  ['command "sh -c redis-cli -a \\"MARKER\\" ping" timed out', 'command "…" timed out'],
  ['command timed out: "pg_isready MARKER" timed out after 1s', 'command timed out: "…" timed out after 1s'],
  [`command "check ${'MARKER '.repeat(500)}" timed out`, 'command "…" timed out'],
  ['command "cut off at MARKER', 'command "…"'],
  ['Get "http://10.0.0.7:8080/live?token=MARKER": EOF', 'Get "http://10.0.0.7:8080/live?…": EOF'],
  ['HTTP probe failed with statuscode: 500', 'HTTP probe failed with statuscode: 500'],
])("keeps neither a probe's arguments nor its query (%#)", (given, kept) => {
  const unhealthy = event(manifest('Pod', 'p'), 'Unhealthy', { message: `Liveness probe failed: ${given}` });
  expect(eventParser.value.parse(unhealthy).message).toBe(`Liveness probe failed: ${kept}`);
});

test("keeps the evictions of a Deployment's deleted pods, and no stranger's", async () => {
  const long = `orders-${'v'.repeat(40)}`;
  const gone = (name, reason, fields) => event(manifest('Pod', name), reason, fields);
  const api = await startApi(
    orders,
    workload(orders, 'orders-v1', 'v1'),
    workload(orders, long, 'v2'),
    gone('orders-v1-7d4b9c8f6d-x2x4z', 'Evicted'),
    gone('orders-v1-7d4b9c8f6d-x2x4z', 'BackOff'),
    gone('orders-v1-web-7d4b9c8f6d-x2x4z', 'Evicted'),
    gone(`${long}-7d4b9c8f6dx2x4z`, 'Preempted', { type: 'Normal' }),
  );
  const { source, changed } = await watch(api);
  const shown = () => source.facts('shop', 'orders').events.map(({ buildId, reason }) => `${buildId} ${reason}`);
  expect(shown().sort()).toEqual(['v1 Evicted', 'v2 Preempted']);
  api.put(gone('orders-v1-7d4b9c8f6d-bbbbb', 'Evicted'));
  await until(() => expect(changed).toEqual(['orders']));
});
