import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Metadata } from '@grpc/grpc-js';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { serviceAt } from '@/lib/observation/address';
import { addressPattern } from '../config/values';
import { Api } from '../kubernetes/api';
import { Failure } from '../kubernetes/failure';
import { FakePortForward } from '../kubernetes/testing/fake-port-forward';
import { spell } from './address';
import { isAllowed } from './allow-list';
import { Budgets } from './budget';
import { chooseCredentials } from './choose-credentials';
import { Dialer } from './dialer';
import { EndpointResolver } from './endpoint-resolver';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, queue } from './testing/harness';

const SERVICE = 'frontend.temporal.svc:7233';

async function cluster(changes = {}) {
  const temporal = await new FakeTemporal().start();
  const api = await new FakePortForward().start();
  api.pods = [
    { name: 'starting', ready: false, backend: null },
    { name: 'a', backend: temporal.address },
  ];
  return { temporal, api: Object.assign(api, changes) };
}

/** Decides on endpoints and dials none of them. */
function resolverOf(server, { context = 'prod', config = {}, ...options } = {}) {
  const api = new Api({ server, cluster: {}, user: {} }, 20_000);
  const resolver = new EndpointResolver({
    kubernetes: { cluster: 'prod', context, server, api },
    config: { temporalAddresses: [], temporalAllowList: [], tunnel: true, ...config },
    dialsClusterLocal: true,
    env: {},
    resolves: async () => true,
    ...options,
  });
  onTestFinished(() => resolver.keepOnly([]));
  return resolver;
}

describe('addresses', () => {
  test.each([
    ['Temporal.Example.com.', 'temporal.example.com:7233'],
    ['dns:///a.example:443', 'a.example:443'],
    ['passthrough:///192.0.2.1:7233', '192.0.2.1:7233'],
    ['dns:7233', 'dns:7233'],
    ['[::1]:7233', '[::1]:7233'],
  ])('%s is %s', (written, spelled) => expect(spell(written)).toBe(spelled));

  test.each([
    ['frontend.temporal.svc.cluster.local:7233', { name: 'frontend', namespace: 'temporal', form: 'certain' }],
    ['pod-0.frontend.temporal.svc:7233', { hostname: 'pod-0', name: 'frontend', form: 'certain' }],
    ['frontend.temporal.svc.corp.example:7233', { name: 'frontend', form: 'possible' }],
    ['frontend.temporal.svc.:7233', { form: 'possible' }],
    ['frontend.temporal.svc.other.svc:7233', null],
    ['example.com:7233', { name: 'example', namespace: 'com', form: 'possible' }],
    ['dns:///frontend:80', { name: 'frontend', namespace: 'shop', port: 80, form: 'bare' }],
    ...['localhost:7233', '192.0.2.1:7233', 'a.example.com:7233', 'a.svc.example.com:7233', 'example.com.:7233'].map(
      (each) => [each, null],
    ),
  ])('the Service at %s', (hostPort, service) => {
    expect(serviceAt(hostPort, 'shop')).toEqual(service && expect.objectContaining(service));
  });

  test.each([
    ['*.tmprl.cloud:7233', 'Shop.a1.tmprl.cloud:7233', true],
    ['*.tmprl.cloud', 'dns:///shop.a1.tmprl.cloud:443', true],
    ['*.tmprl.cloud:7233', 'shop.a1.tmprl.cloud.example.com:7233', false],
    ['a.example', 'a.example:443', true],
    ['[::1]', '[::1]:7233', true],
    ['a.example:7233', 'a-example:7233', false],
    ['a.example:7233', 'a.example:72330', false],
  ])('%s allows %s: %s', (pattern, hostPort, expected) =>
    expect(isAllowed([addressPattern.parse(pattern)], hostPort)).toBe(expected),
  );
});

describe('the tunnel', () => {
  test("reaches a ready pod's named port with the kubeconfig's credentials, and follows it when it moves", async () => {
    const { api, temporal } = await cluster();
    const site = connect(SERVICE, { server: api.url, pollIntervalMs: 20 });
    site.follow({ queues: [queue] });
    await site.until((facts) => facts.queues[0]);
    expect(site.access()).toMatchObject({ route: 'tunnel', mode: 'plaintext' });
    expect(site.facts().tunnelTo).toMatchObject({ namespace: 'temporal', name: 'frontend' });
    expect(new Set(api.requests.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer kube']));
    expect(temporal.calls[0].headers.authorization).toBeUndefined();

    api.pods = [];
    api.disconnect();
    await site.until((facts) => facts.problem?.detail.endsWith('Service temporal/frontend has no ready pod'));
    const moved = await new FakeTemporal().start();
    api.pods = [{ name: 'b', backend: moved.address }];
    await site.until((facts) => moved.calls.length > 0 && !facts.problem);
    expect(site.access().obstacle).toBeUndefined();
  });

  test('carries an answer of many messages whole', async () => {
    const { api, temporal } = await cluster();
    const pollers = Array.from({ length: 5000 }, (_, index) => ({ identity: String(index).repeat(50) }));
    temporal.handlers.DescribeTaskQueue = () => ({ pollers });
    const site = connect(SERVICE, { server: api.url });
    site.follow({ queues: [queue] });
    expect((await site.until((facts) => facts.queues[0])).pollers).toHaveLength(5000);
  });

  test('listens in a folder that only we can enter, made again if it is cleared, and removed at the end', async () => {
    const resolver = resolverOf((await cluster()).api.url);
    const open = async () => (await resolver.open(resolver.plan(SERVICE, 'shop'))).target;
    rmSync(dirname(await open()), { recursive: true });
    const target = await open();
    expect([statSync(target).isSocket(), statSync(dirname(target)).mode & 0o777]).toEqual([true, 0o700]);
    resolver.keepOnly([]);
    expect(existsSync(dirname(target))).toBe(false);
  });

  test.each([
    [/services/, { verbs: ['get'], resource: 'services', name: 'frontend' }],
    [/pods\?/, { verbs: ['list'], resource: 'pods' }],
    [/portforward/, { verbs: ['get', 'create'], resource: 'pods/portforward' }],
  ])('names the permission when %s is forbidden', async (forbidden, permission) => {
    const site = connect(SERVICE, { server: (await cluster({ forbidden })).api.url });
    expect(await site.outcome()).toMatchObject({ kind: 'forbidden' });
    expect(site.access().obstacle).toMatchObject({
      inTunnel: true,
      permission: { ...permission, namespace: 'temporal' },
    });
  });

  const selector = { app: 'frontend' };
  test.each([
    [{ namespaces: [] }, 'The cluster has no Service temporal/frontend'],
    [{ spec: { externalName: 'a.example' } }, 'is another name for a.example'],
    [{ spec: { selector, ports: [{ port: 7233, protocol: 'UDP' }] } }, 'has no TCP port 7233'],
    [{ spec: { selector, ports: [{ port: 7233, targetPort: 'grpc' }] } }, 'has a port named grpc'],
    [{ pods: [{ name: 'deaf', backend: null }] }, 'Pod temporal/deaf: connection refused'],
  ])('says why it does not get through: %#', async (changes, words) => {
    const { api } = await cluster(changes);
    expect((await connect(SERVICE, { server: api.url }).outcome()).detail).toContain(words);
  });
});

describe('the way to a name', () => {
  const several = { dialsClusterLocal: false };
  const otherPod = { env: { KUBERNETES_SERVICE_HOST: '192.0.2.1' } };
  const noForward = { forbidden: /portforward/ };
  test.each([
    ['a Service', 'frontend.temporal:7233', {}, {}, 'tunnel'],
    ['a Service of one of several clusters', SERVICE, {}, several, 'tunnel'],
    ['a public name with two labels', 'example.com:7233', {}, {}, 'example.com:7233'],
    ['the same, when Services are forbidden', 'example.com:7233', { forbidden: /services/ }, {}, 'example.com:7233'],
    ['the same, with several clusters', 'example.com:7233', {}, several, 'example.com.:7233'],
    ['a Service over a VPN', SERVICE, noForward, {}, SERVICE],
    ['the same, with several clusters', SERVICE, noForward, several, 'refused'],
    ["the same, from another cluster's pod", SERVICE, noForward, otherPod, `unproven ${SERVICE}`],
    ['the same, with the tunnel off', SERVICE, {}, { ...otherPod, config: { tunnel: false } }, `unproven ${SERVICE}`],
    ['a Service whose name is public too', 'frontend.temporal:7233', noForward, {}, 'unproven frontend.temporal:7233'],
    [
      'the same, when it does not resolve',
      'frontend.temporal:7233',
      noForward,
      { resolves: async () => false },
      'refused',
    ],
    ['no Service, but local to one of several clusters', 'a.b.svc.c.svc:7233', {}, several, 'refused'],
    ['a Service that only another cluster has', 'frontend.other.svc:7233', {}, {}, 'unproven frontend.other.svc:7233'],
    ['the same, with several clusters', 'frontend.other.svc:7233', {}, several, 'refused'],
    ['a Service, in-cluster', SERVICE, {}, { context: null }, SERVICE],
    ['a bare name, in-cluster', 'frontend:7233', {}, { context: null }, 'frontend.shop.svc:7233'],
    ['a Service, with the tunnel off', SERVICE, {}, { config: { tunnel: false } }, SERVICE],
    ['the same, with several clusters', SERVICE, {}, { ...several, config: { tunnel: false } }, 'refused'],
  ])('%s (%s)', async (_, hostPort, changes, options, expected) => {
    const resolver = resolverOf((await cluster(changes)).api.url, options);
    const way = resolver
      .open(resolver.plan(hostPort, 'shop'))
      .then(({ tunnel, target, isUnproven }) => (tunnel ? 'tunnel' : `${isUnproven ? 'unproven ' : ''}${target}`));
    expect(await way.catch(() => 'refused')).toBe(expected);
  });
});

describe('when the direct dial stands in for the tunnel', () => {
  const unreachable = Object.assign(new Error(), {
    code: 14,
    details: 'connect ECONNREFUSED',
    metadata: new Metadata(),
  });
  const dialerOf = (resolver, hostPort) =>
    new Dialer({
      plan: resolver.plan(hostPort, 'shop'),
      access: { hostPort },
      resolver,
      isOnlyCluster: true,
      settings: [],
      environment: () => ({ own: [], faults: [] }),
      connection: async () => ({ from: 'connection', tls: false, pair: null, apiKey: 'theirs', headers: {} }),
    });

  test("it carries the Connection's Secret, and if it fails too, the permission is still named", async () => {
    const dialer = dialerOf(
      resolverOf((await cluster({ forbidden: /portforward/ })).api.url),
      'frontend.temporal:7233',
    );
    expect(await dialer.dial()).toMatchObject({ address: 'frontend.temporal:7233', options: { apiKey: 'theirs' } });
    expect(dialer.failed(unreachable).message).toMatch(/^No tunnel.*Dialled directly: connect ECONNREFUSED$/);
    expect(dialer.describe()).toMatchObject({
      service: { namespace: 'temporal', name: 'frontend' },
      obstacle: { inTunnel: true, permission: { resource: 'pods/portforward' } },
    });
  });

  test('it is tried after a tunnel that opens but carries nothing, and given up when it fails', async () => {
    const resolver = resolverOf((await cluster()).api.url);
    const dialer = dialerOf(resolver, SERVICE);
    const tunnels = async () => 'socket' in (await dialer.dial());
    expect(await tunnels()).toBe(true);
    (await resolver.open(dialer.plan)).tunnel.failure = new Failure('refused', 'deaf');
    dialer.failed(unreachable);
    expect([await tunnels(), await tunnels()]).toEqual([false, false]);
    dialer.failed(unreachable);
    expect(await tunnels()).toBe(true);
  });
});

test('our own credentials reach only the address that they name', async () => {
  const { api } = await cluster({ forbidden: /portforward/ });
  const places = [{ context: null }, {}, { config: { tunnel: false } }].map((each) => resolverOf(api.url, each));
  const sameAs = {
    'frontend.temporal.svc': /^frontend\.temporal\.svc(\.cluster\.local\.?)?:7233$/,
    'frontend.temporal': /^frontend\.temporal:7233$/,
    'frontend.temporal.': /^frontend\.temporal\.:7233$/,
    'temporal.example.com': /^temporal\.example\.com:7233$/,
  };
  const labels = fc.array(fc.constantFrom('.svc', '.other.svc', '.cluster.local', '.evil.example'), { maxLength: 2 });
  const key = { from: 'settings', tls: false, pair: null, apiKey: 'ours', headers: {} };
  const reached = new Set();
  const property = fc.asyncProperty(
    fc.constantFrom(...places),
    fc.constantFrom(...Object.keys(sameAs)),
    fc.constantFrom('', '', 'dns:///', 'dns://192.0.2.1/', 'passthrough:///', 'a.'),
    labels,
    fc.constantFrom(':7233', '.:7233', '', ':7234'),
    fc.boolean(),
    async (resolver, named, start, more, end, shouts) => {
      const written = `${start}${named.replace(/\.$/, '')}${more.join('')}${end}`;
      const endpoint = await resolver.open(resolver.plan(shouts ? written.toUpperCase() : written, 'shop'));
      const chosen = await chooseCredentials({
        endpoint,
        isOnlyCluster: true,
        settings: [{ address: `${named}:7233`, load: async () => key }],
        environment: () => ({ own: [], faults: [] }),
        connection: async () => ({ ...key, apiKey: null }),
      }).catch(() => null);
      if (!chosen?.apiKey) return;
      reached.add(named);
      expect([endpoint.target, Boolean(endpoint.isUnproven)]).toEqual([expect.stringMatching(sameAs[named]), false]);
    },
  );
  await fc.assert(property, { seed: 7233, numRuns: 600 });
  expect(reached.size).toBe(4);
});

describe('the allow-list', () => {
  test.each(['redis.shop.svc.temporal.svc:7233', 'dns:///Redis.shop.SVC.temporal.svc.cluster.local.:7233'])(
    'a pattern for one namespace opens no tunnel to %s',
    (hostPort) =>
      expect(resolverOf('', { config: { temporalAllowList: ['*.temporal.svc*'] } }).plan(hostPort, 'shop').kind).toBe(
        'direct',
      ),
  );

  test('stops a call, and the reading of its Secret', async () => {
    const temporal = await new FakeTemporal().start();
    const read = vi.fn();
    const secrets = Object.defineProperty({}, 'shop/ca', { get: read });
    const site = connect(temporal.address, {
      access: { caSecret: 'ca' },
      secrets,
      config: { temporalAllowList: ['*.example'] },
    });
    expect(await site.outcome()).toMatchObject({ kind: 'forbidden' });
    expect([site.access().obstacle, read.mock.calls, temporal.calls]).toEqual([
      { notAllowed: temporal.address },
      [],
      [],
    ]);
  });

  test.each([
    ['*.temporal.svc:7233', 'frontend.temporal:7233', true],
    ['*.svc.corp.example:7233', 'frontend.temporal.svc.corp.example:7233', true],
    ['*.other.svc:7233', SERVICE, false],
    ['*.svcs.example:7233', 'frontend.temporal.svc.a.svcs.example:7233', false],
    ['*.frontend.temporal:7233', 'a.frontend.temporal.svc:7233', false],
    ['*.tmprl.cloud:7233', 'frontend.temporal.svc.tmprl.cloud:7233', false],
  ])('%s lets a tunnel to %s: %s', async (pattern, hostPort, expected) => {
    const { api } = await cluster();
    const problem = await connect(hostPort, { server: api.url, config: { temporalAllowList: [pattern] } }).outcome();
    expect([problem === null, api.requests.length > 0]).toEqual([expected, expected]);
  });
});

test("budgets neither mix two clusters' equal addresses nor split one server's", () => {
  const budgets = new Budgets();
  const opened = (hostPort, server) => {
    const before = budgets.size;
    connect(hostPort, { budgets, server }).facts();
    return budgets.size - before;
  };
  const [a, b] = ['http://127.0.0.1:1', 'http://127.0.0.1:2'];
  const spellings = [
    'frontend.shop.svc:7233',
    'frontend.shop:7233',
    'frontend:7233',
    'frontend.shop.svc.cluster.local',
  ];
  expect(spellings.map((hostPort) => opened(hostPort, a))).toEqual([1, 0, 0, 0]);
  expect(opened(spellings[0], b)).toBe(1);
  expect([opened('t.example.com:7233', a), opened('dns:///T.example.com:7233', b)]).toEqual([1, 0]);
  expect([opened('default.a1.tmprl.cloud:7233', a), opened('eu-west-1.aws.api.temporal.io:7233', b)]).toEqual([1, 0]);
});
