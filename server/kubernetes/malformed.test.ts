import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { assess } from '@/lib/assess';
import { assessCluster } from '@/lib/assess/cluster';
import { watchKinds } from '@/lib/observation';
import { clusterObservationSchema } from '@/lib/observation/cluster';
import { observationSchema } from '@/lib/observation/deployment';
import { uniformCoverage } from '@/lib/observation/unseen';
import { defaultSettings } from '@/lib/settings/settings';
import {
  damaged,
  longestText,
  MEGABYTE_OF_TEXT,
  withEachTextHuge,
  withPart,
  withUnknownFields,
} from '@/lib/testing/damage';
import { settled } from '@/lib/testing/world';
import { deploymentSchema } from '@/lib/views/deployment';
import { Api } from './api';
import { Inventory } from './inventory';
import * as platformParsers from './platform/parse';
import { WatchGroup } from './platform/watch-group';
import { startApi, until } from './testing/harness';
import { manifest, workload } from './testing/manifests';
import { controllerSpecimen, specimens } from './testing/specimens';
import { defaultTiming } from './timing';

const runs = { seed: 7, numRuns: Number(process.env.ROLLCALL_PROPERTY_RUNS ?? 40) };
const world = settled();
const sound = world.observe();
const styles = { legacyDeployments: 'legacy', legacyConnections: 'legacy', clusterConnections: 'cluster-wide' };
/** Maps, in which a new key is data. */
const isRecord = (field) => !/(labels|annotations|resources|limits)$/.test(field);
const controllersOf = (inventory) =>
  inventory.controllers.all().flatMap(({ value }) => (value ? { ...value, namespaceUid: null } : []));

describe.each(watchKinds)('%s', (kind) => {
  const own = { ...specimens('orders', styles[kind]), controllers: controllerSpecimen() };
  const neighbours = specimens('neighbour', styles[kind]);
  const old = workload(own.workerDeployments ?? own.legacyDeployments, 'old', 'v0');
  const inventory = new Inventory(() => {});
  inventory.workloads.put(old);
  for (const [each, value] of Object.entries(neighbours)) inventory[each].put(value);
  const bystanders = inventory[kind].all();
  for (const [each, value] of Object.entries(own)) inventory[each].put(value);
  /** Puts the object in the place of our own of this kind, and gives what is kept of it. */
  const hold = (object) => {
    for (const entry of inventory[kind].all()) if (!bystanders.includes(entry)) inventory[kind].drop(entry.key);
    inventory[kind].put(object);
    return inventory[kind].all().find(({ uid }) => uid === own[kind].metadata.uid);
  };
  const observe = () => ({
    ...sound,
    kubernetes: {
      ...inventory.facts('shop', 'orders'),
      controllers: controllersOf(inventory),
      coverage: uniformCoverage('synced'),
    },
  });
  const before = structuredClone({ entry: hold(own[kind]), neighbour: inventory.facts('shop', 'neighbour') });
  const { memory } = assess(observe(), null, defaultSettings, world.now);

  test('unknown fields change nothing', () => {
    expect(before.entry.fault).toBeNull();
    fc.assert(
      fc.property(withUnknownFields(own[kind], isRecord), (object) => {
        expect(hold(object)).toEqual(before.entry);
      }),
      { ...runs, numRuns: 10 },
    );
  });

  test('a damaged one affects only itself, and can be judged, shown and recorded', () => {
    let refused = 0;
    fc.assert(
      fc.property(damaged(own[kind]), (object) => {
        if (hold(object)?.fault) refused++;
        expect(inventory.facts('shop', 'neighbour')).toEqual(before.neighbour);
        const observation = observe();
        const { malformed } = observation.kubernetes;
        expect(malformed.filter((each) => each.kind !== kind)).toEqual([]);
        const { view } = assess(observation, memory, defaultSettings, world.now);
        deploymentSchema.parse(view);
        observationSchema.parse(JSON.parse(JSON.stringify(observation)));
        if (malformed.length === 0) return;
        expect(view).toMatchObject({ blind: expect.stringContaining('Cannot parse'), deletedAt: null });
        expect(['healthy', 'idle']).not.toContain(view.health);
        expect(view.versions.map(({ phase }) => phase)).not.toContain('pruned');
      }),
      runs,
    );
    expect(refused).toBeGreaterThan(0);
  });

  test('no text is kept beyond 1,000 characters, and no message beyond 500', () => {
    for (const [field, object] of withEachTextHuge(own[kind])) {
      // The API server refuses a long one itself.
      if (/^metadata\.(name|namespace|uid)$/.test(field)) continue;
      const collection = new Inventory(() => {})[kind];
      collection.put(object);
      const limit = /(message|reason|applyError)$/.test(field) ? 500 : 1000;
      expect.soft(longestText(collection.all()), field).toBeLessThanOrEqual(limit);
    }
  });
});

test('a version whose Deployment cannot be parsed is not pruned', () => {
  const { workerDeployments: owner } = specimens('orders');
  const old = workload(owner, 'old', 'v0');
  fc.assert(
    fc.property(damaged(old, { where: (field) => field.startsWith('spec') }), (object) => {
      const inventory = new Inventory(() => {});
      inventory.workerDeployments.put(owner);
      inventory.workloads.put(object);
      const kubernetes = { ...sound.kubernetes, ...inventory.facts('shop', 'orders') };
      const { view } = assess({ ...sound, kubernetes }, null, defaultSettings, world.now);
      expect(view.versions.find(({ buildId }) => buildId === 'v0').phase).toBe('deprecated');
    }),
    runs,
  );
});

test('a megabyte of message is shown cut, and makes nothing unknown', () => {
  const inventory = new Inventory(() => {});
  const objects = specimens('orders');
  objects.events.message = MEGABYTE_OF_TEXT;
  objects.workerDeployments.status.conditions[0].message = MEGABYTE_OF_TEXT;
  for (const [kind, object] of Object.entries(objects)) inventory[kind].put(object);
  const { resource, events, malformed } = inventory.facts('shop', 'orders');
  const cut = `${'x'.repeat(499)}…`;
  expect([resource.conditions[0].message, events[0].message, malformed]).toEqual([cut, cut, []]);
});

const { pods, events } = specimens('manager');
const helm = {
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': 'crds', 'meta.helm.sh/release-namespace': 'shop' },
};
const versions = [{ schema: { openAPIV3Schema: { properties: { spec: { properties: { deployment: {} } } } } } }];
const hook = {
  failurePolicy: 'Fail',
  clientConfig: { caBundle: '', service: { namespace: 'shop', path: '/validate-temporal-io-v1alpha1' } },
  rules: [{ apiGroups: ['temporal.io'], resources: ['workerresourcetemplates'] }],
};
const injected = { annotations: { 'cert-manager.io/inject-ca-from': 'shop/cert' } };
const platformSpecimens = {
  toControllerPod: [
    'pods',
    { ...pods, metadata: { ...pods.metadata, labels: { 'app.kubernetes.io/instance': 'twc' } } },
  ],
  toMountFailure: ['mountFailures', events],
  toDefinition: ['definitions', manifest('CRD', 'workerdeployments.temporal.io', { spec: { versions } }, helm)],
  toWebhook: ['webhooks', manifest('ValidatingWebhookConfiguration', 'twc', { webhooks: [hook] }, injected)],
  toAddon: ['keda', controllerSpecimen()],
};

describe.each(Object.entries(platformParsers))('%s', (name, parse) => {
  const [part, specimen] = platformSpecimens[name];
  const reading = (items) => ({ coverage: 'synced', lastGoodAt: world.now, problem: null, items });
  const inventory = new Inventory(() => {});
  inventory.controllers.put(controllerSpecimen());
  const platform = {
    ...Object.fromEntries(
      Object.entries(platformParsers).map(([each, read]) => {
        const [key, object] = platformSpecimens[each];
        return [key, reading([read(object)])];
      }),
    ),
    controllers: controllersOf(inventory),
    served: reading(['workerdeployments.temporal.io']),
    certManager: reading([]),
  };

  test('unknown fields change nothing', () => {
    expect(parse(specimen)).not.toBeNull();
    fc.assert(
      fc.property(withUnknownFields(specimen, isRecord), (object) => {
        expect(parse(object)).toEqual(parse(specimen));
      }),
      { ...runs, numRuns: 10 },
    );
  });

  test('a damaged object is left out, or can be judged and recorded', () => {
    fc.assert(
      fc.property(fc.oneof({ arbitrary: damaged(specimen), weight: 9 }, fc.jsonValue()), (object) => {
        const item = parse(object);
        const facts = { ...platform, [part]: reading(item ? [item] : []) };
        const cluster = { cluster: 'prod', context: null, server: 'api', watches: [], temporal: [], platform: facts };
        expect(assessCluster(cluster, [], defaultSettings, world.now).clusters).toHaveLength(1);
        clusterObservationSchema.parse(JSON.parse(JSON.stringify(cluster)));
      }),
      runs,
    );
  });

  test('no text is kept beyond 1,000 characters', async () => {
    const objects = withEachTextHuge(specimen).map(([, object], uid) =>
      withPart(object, ['metadata', 'uid'], `${uid}`),
    );
    const server = await startApi();
    // Ten times the limit: a megabyte in each field would make a list of tens of megabytes.
    const shorten = (_, value) => (value === MEGABYTE_OF_TEXT ? value.slice(0, 10_000) : value);
    const list = JSON.stringify({ metadata: { resourceVersion: '1' }, items: objects }, shorten);
    server.intercept = ({ watch }, response) => !watch && Boolean(response.end(list));
    const target = { name: 'test', context: null, namespace: null, server: server.url, cluster: {}, user: {} };
    const api = new Api(target, defaultTiming.readMs);
    onTestFinished(() => api.stop());
    const group = new WatchGroup(api, { group: '', version: 'v1', plural: 'things' }, parse, defaultTiming);
    const read = () => group.read([{ namespace: null, fieldSelector: undefined }]);
    await until(() => expect(read().coverage).toBe('synced'));
    expect(read().items).not.toEqual([]);
    expect(longestText(read().items)).toBeLessThanOrEqual(1000);
  });
});
