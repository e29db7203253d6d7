import { status } from '@grpc/grpc-js';
import { describe, expect, test, vi } from 'vitest';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const gate = { buildId: 'v1', workflowId: 'test-shop/orders:v1-orders', taskQueue: 'orders', pace: 'normal' };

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

  test('in a cold start, a deployment whose pod begins to fail is read before the fleet that waits ahead of it', async () => {
    const temporal = await new FakeTemporal().start();
    const { follow, until } = connect(temporal.address);
    for (let index = 0; index < 80; index++) follow({}, { ...orders, name: `worker-${index}` });
    follow();
    await vi.waitUntil(() => temporal.count('DescribeWorkerDeployment') > 0, { timeout: 20_000 });
    follow({ failing: true });
    await until((facts) => facts.routing);
    expect(temporal.count('DescribeWorkerDeployment')).toBeLessThan(60);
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

  test.each([
    ['ListWorkers', status.UNIMPLEMENTED, 'unknown method', 'worker heartbeats'],
    [
      'CountWorkflowExecutions',
      status.INVALID_ARGUMENT,
      "column name 'TemporalWorkerDeploymentVersion' is not a valid search attribute",
      'pinned workflows',
    ],
    ['GetWorkflowExecutionHistoryReverse', status.UNIMPLEMENTED, 'unknown method', 'gate failures'],
  ])('a server without %s loses only that feature, and says so', async (method, code, details, feature) => {
    const temporal = await new FakeTemporal().start();
    temporal.handlers.DescribeWorkflowExecution = () => ({ workflowExecutionInfo: { status: 3 } });
    temporal.handlers[method] = failing(code, details);
    const { facts, follow, until, access } = connect(temporal.address, { pollIntervalMs: 20 });
    follow({ queues: [queue], pinned: ['v1'], gates: [gate] });
    await until((each) => each.routing && each.queues[0] && each.gates[0] && access().missingFeatures[0]);
    expect(access().missingFeatures).toEqual([feature]);
    expect(facts().problem).toBeNull();
  });

  test('without worker deployments, queues are still read, and the problem says what the server lacks', async () => {
    const temporal = await new FakeTemporal().start();
    const details = 'Worker Deployment Versions are disabled on this namespace.';
    temporal.handlers.DescribeWorkerDeployment = failing(status.PERMISSION_DENIED, details);
    const { follow, until, access } = connect(temporal.address);
    follow({ queues: [queue] });
    const problem = await until((facts) => facts.queues[0] && facts.problem);
    expect(problem).toMatchObject({
      kind: 'other',
      detail: `This server has no API for worker deployments: ${details}`,
    });
    expect(access().missingFeatures).toEqual(['worker deployments']);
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

  test('a queue that keeps failing beside a sound one is logged once', async () => {
    const temporal = await new FakeTemporal().start();
    const denied = failing(status.PERMISSION_DENIED, 'no');
    temporal.handlers.DescribeTaskQueue = ({ taskQueue }) => (taskQueue.name === 'private' ? denied() : {});
    const log = { warn: vi.fn() };
    const { follow, until } = connect(temporal.address, { pollIntervalMs: 10, log });
    follow({ queues: [queue, { ...queue, name: 'private' }] });
    await until(() => temporal.count('DescribeTaskQueue') > 6);
    expect(log.warn.mock.calls).toEqual([[`Cannot read a task queue from Temporal at ${temporal.address}: no`]]);
  });

  test('a first refusal is no problem yet, and no good reading either', async () => {
    const temporal = await new FakeTemporal().start();
    const refused = failing(status.RESOURCE_EXHAUSTED, 'slow down');
    Object.assign(temporal.handlers, { DescribeWorkerDeployment: refused, ListWorkers: refused });
    const onChange = vi.fn();
    const { source, follow, until } = connect(temporal.address, { onChange });
    follow();
    await until(() => onChange.mock.calls.length > 0);
    expect(source.statuses()).toMatchObject([{ problem: null, lastGoodAt: null }]);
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

test.each([
  ['shop.a1b2c.tmprl.cloud:7233', null, 'https://cloud.temporal.io'],
  ['dns:///EU-west-1.aws.api.temporal.io:7233', null, 'https://cloud.temporal.io'],
  ['private-link.example.com:7233', 'shop.a1b2c.tmprl.cloud', 'https://cloud.temporal.io'],
  ['tmprl.cloud.example.com:7233', null, 'https://ui.example'],
  ['Named.example.com', null, 'https://named.example'],
])('the UI of %s with server name %s is %s', (hostPort, serverName, uiUrl) => {
  const config = {
    temporalUiUrl: 'https://ui.example',
    connections: [{ hostPort: 'named.example.com:7233', uiUrl: 'https://named.example', tls: null }],
  };
  expect(connect(hostPort, { access: { serverName }, config }).facts().uiUrl).toBe(uiUrl);
});
