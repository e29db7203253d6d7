import { expect, onTestFinished, test } from 'vitest';
import { clusterObservationSchema } from '@/lib/observation/cluster';
import { Api } from '../api';
import { sendStatus } from '../testing/fake-api';
import { startApi, until } from '../testing/harness';
import { defaultTiming } from '../timing';
import { PlatformReader } from './reader';

const timing = { ...defaultTiming, firstRetryMs: 5, quickRetryMs: 50, slowRetryMs: 50 };
const WRT = 'workerresourcetemplates.temporal.io';
const object = (kind, name, { metadata, ...rest } = {}) => ({
  kind,
  metadata: { name, uid: `${kind}-${name}`, creationTimestamp: '2026-01-01T00:00:00Z', ...metadata },
  ...rest,
});

function read(fake, intervalMs = 20) {
  const api = new Api(
    { name: 'test', context: 'test', server: fake.url, namespace: null, cluster: {}, user: {} },
    20_000,
  );
  onTestFinished(() => api.stop());
  const controller = {
    namespace: 'system',
    name: 'twc-manager',
    release: 'twc',
    version: '1.4.0',
    namespaceUid: null,
    ready: 1,
  };
  const reader = new PlatformReader({ api, controllers: () => [{ ...controller }] }, intervalMs, timing);
  reader.start();
  return { reader, controller };
}

test('keeps only what the rules need, in a form that a recording carries', async () => {
  const labels = {
    'app.kubernetes.io/name': 'temporal-worker-controller',
    'app.kubernetes.io/component': 'manager',
    'app.kubernetes.io/instance': 'twc',
  };
  const hook = (name, path) =>
    object('ValidatingWebhookConfiguration', name, {
      webhooks: [
        {
          clientConfig: { service: { namespace: 'system', path } },
          rules: [{ apiGroups: ['temporal.io'], resources: ['workerdeployments'] }],
        },
      ],
    });
  const mount = (pod) =>
    object('Event', pod, {
      metadata: { namespace: 'system' },
      involvedObject: { kind: 'Pod', name: pod },
      reason: 'FailedMount',
      message: 'no secret',
    });
  const fake = await startApi(
    object('Pod', 'manager-1', {
      metadata: { namespace: 'system', labels },
      spec: { containers: [{ name: 'manager', image: 'twc:v1.4.0', env: [{ name: 'KEY', value: 'PLANTED' }] }] },
    }),
    mount('manager-1'),
    mount('someone-else'),
    hook('ours', '/validate-temporal-io-v1alpha1-workerdeployment'),
    hook('a-policy-engine', '/validate'),
    object('CustomResourceDefinition', 'connections.temporal.io', {
      metadata: {
        labels: { 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: {
          'meta.helm.sh/release-name': 'crds',
          'meta.helm.sh/release-namespace': 'system',
          note: 'PLANTED',
        },
      },
      spec: {
        versions: [
          {
            schema: { openAPIV3Schema: { properties: { spec: { properties: { tls: { description: 'PLANTED' } } } } } },
          },
        ],
      },
    }),
    object('Deployment', 'keda-operator', {
      metadata: { namespace: 'keda', labels: { 'app.kubernetes.io/name': 'keda-operator' } },
      spec: { template: { spec: { containers: [{ image: 'registry.example:5000/keda:2.20.2@sha256:00' }] } } },
    }),
  );
  const { reader } = read(fake);
  await until(() =>
    expect(reader.facts()).toMatchObject({
      pods: { items: [{ name: 'manager-1', release: 'twc' }] },
      mountFailures: { items: [{ pod: 'manager-1' }] },
      served: { coverage: 'synced', items: expect.arrayContaining([WRT]) },
      definitions: { items: [{ helmRelease: { namespace: 'system', name: 'crds' }, fields: ['spec.tls'] }] },
      webhooks: { items: [{ name: 'ours', hasCaBundle: false, failsClosed: true }] },
      keda: { items: [{ version: '2.20.2' }] },
      certManager: { coverage: 'synced', items: [] },
    }),
  );
  const observation = {
    cluster: 'test',
    context: null,
    server: '',
    watches: [],
    temporal: [],
    platform: reader.facts(),
  };
  expect(JSON.stringify(observation)).not.toContain('PLANTED');
  expect(clusterObservationSchema.parse(JSON.parse(JSON.stringify(observation)))).toEqual(observation);
});

test('a server that is starting is not taken to have lost its CRDs', async () => {
  const fake = await startApi();
  const { reader } = read(fake);
  await until(() => expect(reader.facts().served.coverage).toBe('synced'));
  fake.intercept = ({ url }, response) => url.pathname === '/readyz' && sendStatus(response, 500, 'starting');
  fake.unserved.add('workerresourcetemplates');
  await until(() =>
    expect(reader.facts().served).toMatchObject({ coverage: 'failed', items: expect.arrayContaining([WRT]) }),
  );
  fake.intercept = () => false;
  await until(() => expect(reader.facts().served.coverage).toBe('synced'));
  expect(reader.facts().served.items).not.toContain(WRT);
});

test('a new controller version is never compared with an older answer', async () => {
  const fake = await startApi();
  fake.unserved.add('workerresourcetemplates');
  const { reader, controller } = read(fake, 600_000);
  await until(() => expect(reader.facts().served.coverage).toBe('synced'));
  fake.unserved.clear();
  controller.version = '1.5.1';
  expect(reader.facts().served.coverage).toBe('loading');
  await until(() =>
    expect(reader.facts().served).toMatchObject({ coverage: 'synced', items: expect.arrayContaining([WRT]) }),
  );
});

test('stops watching a namespace that the controller has left', async () => {
  const fake = await startApi();
  const { reader, controller } = read(fake);
  await until(() => expect(reader.facts().pods.coverage).toBe('synced'));
  const watched = () => fake.watchedPaths().filter((path) => path.endsWith('/pods'));
  expect(watched()).toEqual(['/api/v1/namespaces/system/pods']);
  controller.namespace = 'elsewhere';
  reader.facts();
  await until(() => expect(watched()).toEqual(['/api/v1/namespaces/elsewhere/pods']));
});
