import { ServerCredentials, status } from '@grpc/grpc-js';
import { generate } from 'selfsigned';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOUR } from '@/lib/time';
import { silentLog } from '../monitor/testing/rig';
import { TemporalSource } from './source';
import { FakeTemporal } from './testing/fake-temporal';

const resource = { connectionName: 'temporal', temporalNamespace: 'default' };
const orders = { cluster: 'prod', namespace: 'shop', name: 'orders' };
const queue = { name: 'orders', type: 'workflow', pace: 'normal', serving: true };
const gate = { buildId: 'v1', workflowId: 'test-shop/orders:v1-orders', taskQueue: 'orders', pace: 'normal' };
const emptyPlan = {
  routing: 'normal',
  queues: [],
  versions: [],
  backlogs: [],
  pinned: [],
  gates: [],
  hosts: [],
  silent: null,
  trigger: '',
};

function connect(
  hostPort: string,
  { access = {}, secrets = {}, config = {}, dialsClusterLocal = true, pollIntervalMs = HOUR } = {},
) {
  const source = new TemporalSource({
    kubernetes: {
      cluster: 'prod',
      access: () => ({
        hostPort,
        serverName: null,
        mutualTlsSecret: null,
        apiKeySecret: null,
        caSecret: null,
        ...access,
      }),
      readSecret: async (namespace, name) => {
        const secret = secrets[`${namespace}/${name}`];
        if (!secret) throw new Error(`Cannot read Secret ${namespace}/${name}: forbidden`);
        return new Map(Object.entries(secret).map(([key, value]) => [key, Buffer.from(value)]));
      },
    },
    config: { addresses: [], uiUrl: null, uiUrls: new Map(), gateFailureText: true, ...config },
    pollIntervalMs,
    budgets: new Map(),
    dialsClusterLocal,
    log: silentLog,
    onChange: () => {},
  });
  onTestFinished(() => source.stop());
  const facts = (ref = orders) => source.facts(ref, resource);
  const follow = (plan = {}, ref = orders) => {
    facts(ref);
    source.follow(ref, { ...emptyPlan, ...plan });
  };
  const until = (pick, ref = orders) => vi.waitUntil(() => pick(facts(ref)), { timeout: 20_000, interval: 10 });
  return { source, facts, follow, until };
}

function failing(code: number, details: string) {
  return () => Promise.reject({ code, details });
}

describe('reading', () => {
  test('a queue is read once for all who use it, again on a trigger, and always with a deadline', async () => {
    const temporal = await new FakeTemporal().start();
    const { follow, until } = connect(temporal.address);
    const refunds = { ...orders, name: 'refunds' };
    follow({ queues: [queue, queue] });
    follow({ queues: [queue] }, refunds);
    const first = await until((facts) => facts.routing && facts.queues[0], refunds);
    expect(temporal.count('DescribeTaskQueue')).toBe(1);
    expect(first.backlog).toBeNull();

    follow({ queues: [queue], trigger: 'a pod stopped' });
    await until((facts) => facts.queues[0] !== first);
    expect(temporal.count('DescribeTaskQueue')).toBe(2);
    for (const { deadline, headers } of temporal.calls) {
      expect(Number.isFinite(deadline)).toBe(true);
      expect(headers['temporal-namespace']).toBe('default');
    }
  });

  test('a missing deployment is a reading; a missing namespace, with the same code, is a problem', async () => {
    const temporal = await new FakeTemporal().start();
    const { follow, until } = connect(temporal.address);
    temporal.handlers.DescribeWorkerDeployment = failing(status.NOT_FOUND, 'no Worker Deployment found with name');
    follow();
    expect(await until((facts) => facts.routing)).toMatchObject({ exists: false });
    temporal.handlers.DescribeWorkerDeployment = failing(status.NOT_FOUND, 'Namespace default is not found.');
    follow({ trigger: 'again' });
    expect(await until((facts) => facts.problem)).toMatchObject({ kind: 'not-found' });
  });

  test.each([
    [status.PERMISSION_DENIED, 'forbidden'],
    [status.UNAUTHENTICATED, 'credentials'],
    [status.DEADLINE_EXCEEDED, 'timeout'],
  ])('gRPC code %i is %s, and gives no reading', async (code, kind) => {
    const temporal = await new FakeTemporal().start();
    temporal.handlers.DescribeTaskQueue = failing(code, 'no');
    const { source, facts, follow, until } = connect(temporal.address);
    follow({ queues: [queue] });
    expect(await until((each) => each.problem)).toMatchObject({ kind });
    expect(facts().queues).toEqual([]);
    expect(source.statuses()).toMatchObject([{ problem: { kind }, deployments: ['shop/orders'] }]);
    expect(temporal.count('DescribeTaskQueue')).toBe(1);
  });

  test('a server without heartbeats is no problem', async () => {
    const temporal = await new FakeTemporal().start();
    temporal.handlers.ListWorkers = failing(status.UNIMPLEMENTED, 'unknown method');
    const { facts, follow, until } = connect(temporal.address);
    follow();
    await until((each) => each.routing && temporal.count('ListWorkers'));
    follow({ queues: [queue] });
    await until((each) => each.queues[0]);
    expect(facts()).toMatchObject({ problem: null, heartbeats: null });
  });

  test.each([
    [true, 'ledger schema 41 expected', 1],
    [false, null, 0],
  ])("with gateFailureText %s, a gate's failure is %s", async (gateFailureText, failure, historyReads) => {
    const temporal = await new FakeTemporal().start();
    temporal.handlers.DescribeWorkflowExecution = () => ({
      workflowExecutionInfo: { status: 3, execution: { runId: 'r1' } },
    });
    const nested = {
      message: 'Activity task failed',
      cause: { message: 'ledger schema\n41 expected', stackTrace: 'secret', cause: {} },
    };
    temporal.handlers.GetWorkflowExecutionHistoryReverse = () => ({
      history: { events: [{ workflowExecutionFailedEventAttributes: { failure: nested } }] },
    });
    const { follow, until } = connect(temporal.address, { config: { gateFailureText } });
    follow({ gates: [gate] });
    expect(await until((facts) => facts.gates[0]?.run)).toMatchObject({ status: 'Failed', runId: 'r1', failure });
    expect(temporal.count('GetWorkflowExecutionHistoryReverse')).toBe(historyReads);
  });

  test('intervals stretch when the budget cannot cover the queues', async () => {
    const temporal = await new FakeTemporal().start();
    const { source, facts, follow } = connect(temporal.address, { pollIntervalMs: 1000 });
    follow({ queues: Array.from({ length: 240 }, (_, index) => ({ ...queue, name: `q${index}` })) });
    expect(facts().queueIntervalMs).toBe(10_000);
    expect(source.statuses()[0].stretch).toBe(10);
  });
});

test('readers with different credentials stretch together, because they share one budget', async () => {
  const temporal = await new FakeTemporal().start();
  const { facts, follow } = connect(temporal.address, { access: { caSecret: 'ca' }, pollIntervalMs: 1000 });
  for (let index = 0; index < 60; index++) follow({}, { ...orders, namespace: `team-${index}` });
  expect(facts({ ...orders, namespace: 'team-0' })).toMatchObject({
    routingIntervalMs: 20_000,
    visibilityIntervalMs: 50_000,
  });
});

describe('addresses and credentials', () => {
  async function certificate(host: string) {
    const extensions = [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames: [{ type: 2, value: host }] },
    ];
    return generate([{ name: 'commonName', value: host }], { keyType: 'ec', algorithm: 'sha256', extensions });
  }

  async function secured(clientCa: string | null = null) {
    const own = await certificate('temporal.test');
    const pair = { private_key: Buffer.from(own.private), cert_chain: Buffer.from(own.cert) };
    const temporal = await new FakeTemporal().start(
      ServerCredentials.createSsl(clientCa && Buffer.from(clientCa), [pair], !!clientCa),
    );
    return {
      temporal,
      ca: own.cert,
      config: { addresses: [{ cluster: null, from: 'temporal.test:7233', to: temporal.address }] },
    };
  }

  test("mTLS works through a mapped address, with the certificate checked against the Connection's host", async () => {
    const client = await certificate('worker.test');
    const { ca, config } = await secured(client.cert);
    const secrets = { 'shop/mtls': { 'tls.crt': client.cert, 'tls.key': client.private, 'ca.crt': ca } };
    const { follow, until } = connect('temporal.test:7233', { access: { mutualTlsSecret: 'mtls' }, secrets, config });
    follow();
    expect(await until((facts) => facts.problem ?? facts.routing)).toMatchObject({ exists: true });
  });

  test("an API key is sent over TLS, and a namespace without the Secret does not borrow another's", async () => {
    const { temporal, ca, config } = await secured();
    const secrets = { 'shop/key': { token: 'k-123\n' }, 'shop/ca': { 'ca.crt': ca } };
    const access = { apiKeySecret: { name: 'key', key: 'token' }, caSecret: 'ca' };
    const { facts, follow, until } = connect('temporal.test:7233', { access, secrets, config });
    const stranger = { ...orders, namespace: 'other' };
    follow({ queues: [queue] });
    follow({ queues: [queue] }, stranger);
    await until((each) => each.queues[0]);
    expect(temporal.calls[0].headers.authorization).toBe('Bearer k-123');
    expect(await until((each) => each.problem, stranger)).toMatchObject({ kind: 'credentials' });
    expect(facts(stranger).queues).toEqual([]);
  });

  test('an untrusted certificate is a TLS problem, and the key is not sent', async () => {
    const { temporal, config } = await secured();
    const access = { apiKeySecret: { name: 'key', key: 'token' } };
    const { follow, until } = connect('temporal.test:7233', {
      access,
      secrets: { 'shop/key': { token: 'k-123' } },
      config,
    });
    follow();
    expect(await until((facts) => facts.problem)).toMatchObject({ kind: 'tls' });
    expect(temporal.calls).toEqual([]);
  });

  test('with several clusters, a cluster-local address is not dialled', async () => {
    const { follow, until } = connect('frontend.temporal.svc:7233', { dialsClusterLocal: false });
    follow();
    expect((await until((facts) => facts.problem)).detail).toContain(
      '--temporal-address prod/frontend.temporal.svc:7233=',
    );
  });
});
