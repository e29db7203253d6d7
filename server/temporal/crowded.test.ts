import { setImmediate as turn } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import { Connection } from '@temporalio/client';
import { afterEach, expect, test, vi } from 'vitest';
import { MINUTE, SECOND } from '@/lib/format/time';
import { evidence } from '@/lib/scene/freshness';
import { Budgets } from './budget';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const POLL_MS = 15 * SECOND;
const settings = { pollIntervalMs: POLL_MS };
const refs = (prefix, count) => Array.from({ length: count }, (_, index) => ({ ...orders, name: `${prefix}${index}` }));

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** One Temporal namespace, on a clock that stands still while a call is under way. */
async function namespace({
  serving = 0,
  unstarted = 0,
  queues = false,
  routing = 'rare',
  builds = ['v1', 'v0'],
  ...setting
}) {
  const temporal = await new FakeTemporal().start();
  const { makeUnaryRequest } = Connection.Client.prototype;
  let underWay = 0;
  vi.spyOn(Connection.Client.prototype, 'makeUnaryRequest').mockImplementation(function (...given) {
    underWay++;
    return makeUnaryRequest.call(this, ...given.slice(0, -1), (...result) => {
      underWay--;
      given.at(-1)(...result);
    });
  });
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });

  const routings = new Map();
  const route = ({ name }, buildId) =>
    routings.set(`shop/${name}`, {
      currentDeploymentVersion: { deploymentName: `shop/${name}`, buildId },
      currentVersionChangedTime: { seconds: Math.floor(Date.now() / SECOND) },
    });
  const list = () => ({ workerDeployments: [...routings].map(([name, routingConfig]) => ({ name, routingConfig })) });
  Object.assign(temporal.handlers, {
    DescribeWorkerDeployment: ({ deploymentName }) =>
      routings.has(deploymentName)
        ? { workerDeploymentInfo: { routingConfig: routings.get(deploymentName) } }
        : Promise.reject({ code: status.NOT_FOUND, details: 'no Worker Deployment found' }),
    ListWorkerDeployments: list,
    DescribeTaskQueue: ({ taskQueue }) => ({ versioningInfo: routings.get(`shop/${taskQueue.name}`) }),
  });
  const changed = new Set();
  const onChange = (_, name) => changed.add(name);
  const connected = connect(temporal.address, { pollIntervalMs: POLL_MS, onChange, ...setting });
  const [served, never] = [refs('serving-', serving), refs('unstarted-', unstarted)];
  for (const ref of served) route(ref, 'v1');
  const leftovers = { knownBuilds: [], stranded: [], unpinned: [] };

  /** As the monitor does once a poll interval. Those that never started come first, and are in a hurry. */
  function follow() {
    for (const ref of never) {
      const own = [{ ...queue, name: ref.name, pace: 'urgent', serving: false }];
      connected.follow({ routing: 'urgent', unstarted: true, queues: own, leftovers, trigger: `${Date.now()}` }, ref);
    }
    served.forEach(followServing);
  }
  /** Its versions come to rest one by one, as their queues become known. */
  function followServing(ref) {
    const { routing: known, versionQueues } = connected.facts(ref);
    const paceOf = (buildId) => (versionQueues.some((each) => each.buildId === buildId) ? 'rare' : 'urgent');
    const versions = known ? builds.map((buildId) => ({ buildId, pace: paceOf(buildId) })) : [];
    connected.follow({ routing, versions, queues: queues ? [{ ...queue, name: ref.name }] : [] }, ref);
  }
  let passedMs = 0;
  async function run(ms, eachSecond = () => {}) {
    for (const untilMs = passedMs + ms; passedMs < untilMs; passedMs += SECOND / 2) {
      if (passedMs % POLL_MS === 0) follow();
      served.filter(({ name }) => changed.delete(name)).forEach(followServing);
      await vi.advanceTimersByTimeAsync(SECOND / 2);
      while (underWay > 0) await turn();
      if (passedMs % SECOND === 0) eachSecond();
    }
  }
  async function callsPerSecond(ms, ...groups) {
    temporal.calls.length = 0;
    await run(ms);
    return groups.map((pattern) => temporal.calls.filter(({ method }) => pattern.test(method)).length / (ms / SECOND));
  }
  const isKnown = (ref) => {
    const { routing, routingIntervalMs } = connected.facts(ref);
    return evidence(routing, routingIntervalMs, { now: Date.now(), settings }) !== null;
  };
  return { ...connected, temporal, served, never, route, list, run, callsPerSecond, isKnown };
}

test('among 2,000 that never started, a change of routing and a start are seen within two poll intervals', async () => {
  const { served, never, route, run, facts, isKnown } = await namespace({ serving: 5, unstarted: 2000 });
  await run(2 * POLL_MS);
  expect([...served, ...never].filter((ref) => !isKnown(ref))).toEqual([]);
  expect(facts(never[1999]).routing.exists).toBe(false);
  for (const ref of [served[4], never[1999]]) route(ref, 'v2');
  await run(2 * POLL_MS);
  expect([served[4], never[1999]].map((ref) => facts(ref).routing.current)).toEqual(['v2', 'v2']);
}, 120_000);

test('those that never started cost next to nothing, though their pods keep restarting', async () => {
  const { run, callsPerSecond, facts, served } = await namespace({ serving: 1, unstarted: 500, queues: true });
  await run(POLL_MS);
  const [deployment, visibility, other] = await callsPerSecond(MINUTE, /^DescribeWorkerDep/, /^List|^Count/, /Queue$/);
  expect(deployment).toBeLessThanOrEqual(0.2);
  expect(visibility).toBeLessThanOrEqual(0.25);
  expect(other).toBeLessThanOrEqual(2.2);
  expect(facts(served[0])).toMatchObject({ queueIntervalMs: POLL_MS, routingIntervalMs: POLL_MS });
}, 120_000);

test('100 at rest cost at most one deployment read a second in each minute, and stay known', async () => {
  const { run, callsPerSecond, served, isKnown, route, facts } = await namespace({ serving: 100 });
  await run(85 * SECOND);
  for (let minute = 0; minute < 3; minute++) {
    expect((await callsPerSecond(MINUTE, /^DescribeWorkerDeployment/))[0]).toBeLessThanOrEqual(1);
  }
  await run(3 * MINUTE, () => expect(served.filter((ref) => !isKnown(ref))).toEqual([]));
  for (const ref of served.slice(0, 10)) route(ref, 'v2');
  await run(2 * POLL_MS);
  expect(served.filter((ref) => facts(ref).routing.current === 'v2')).toEqual(served.slice(0, 10));
}, 120_000);

test('500 at rest are each described again with seconds to spare', async () => {
  const { run, served, facts } = await namespace({ serving: 500, builds: [] });
  await run(9 * MINUTE);
  const oldestAt = Math.min(...served.map((ref) => facts(ref).routing.readAt));
  expect(Date.now() - oldestAt).toBeLessThan(175 * SECOND);
}, 120_000);

test("a version's queues are asked for every few seconds until it has some, however late its verdict comes", async () => {
  const { temporal, run, follow } = await namespace({});
  temporal.handlers.DescribeWorkerDeploymentVersion = ({ deploymentVersion: { buildId } }) => ({
    versionTaskQueues: buildId === 'polling' ? [{ name: 'orders', type: 1 }] : [],
  });
  follow({ versions: ['polling', 'starting'].map((buildId) => ({ buildId, pace: 'urgent' })) });
  await run(POLL_MS - SECOND);
  const asked = temporal.calls.flatMap(({ request }) => request.deploymentVersion?.buildId ?? []);
  expect(asked.sort()).toEqual(['polling', 'starting', 'starting', 'starting']);
}, 120_000);

/** Keeps each call for a routing waiting for over a minute, behind those for the versions of one deployment. */
function backlog(follow) {
  const versions = Array.from({ length: 400 }, (_, index) => ({ buildId: `b${index}`, pace: 'urgent' }));
  follow({ versions }, orders);
}

test('a change of routing overtakes a backlog, though a call for that routing waits in it already', async () => {
  const { run, follow, served, route, facts } = await namespace({ serving: 12, routing: 'normal' });
  await run(POLL_MS - SECOND);
  backlog(follow);
  await run(POLL_MS);
  route(served[0], 'v2');
  await run(2 * POLL_MS);
  expect(facts(served[0]).routing.current).toBe('v2');
}, 120_000);

test('one that starts is read as any other, though its call waited behind all others', async () => {
  const { run, follow, never, route, facts } = await namespace({ serving: 11, unstarted: 1 });
  await run(2 * POLL_MS);
  backlog(follow);
  await run(2 * POLL_MS);
  route(never[0], 'v1');
  await run(2 * MINUTE);
  expect(facts(never[0]).routing.current).toBe('v1');
}, 120_000);

test('a list that is forbidden is in the log, once', async () => {
  const log = { warn: vi.fn() };
  const { temporal, run } = await namespace({ serving: 12, log });
  temporal.handlers.ListWorkerDeployments = () => Promise.reject({ code: status.PERMISSION_DENIED, details: 'no' });
  await run(MINUTE);
  expect(log.warn.mock.calls).toEqual([
    [`Cannot read the list of deployments from Temporal at ${temporal.address}: no`],
  ]);
}, 120_000);

test('a spell as current that begins and ends between two readings is read too', async () => {
  const { run, served, route, facts } = await namespace({ serving: 12 });
  await run(MINUTE);
  const routedAt = Date.now() - SECOND;
  for (const ref of served) route(ref, 'v1');
  await run(2 * POLL_MS);
  for (const ref of served) expect(facts(ref).routing.currentChangedAt).toBeGreaterThanOrEqual(routedAt);
}, 120_000);

test.each([
  ['lags, a queue shows', true, (stale) => stale],
  ['is forbidden, a description shows', false, () => Promise.reject({ code: status.PERMISSION_DENIED, details: 'no' })],
])(
  'while the list %s the change, and nothing turns unknown',
  async (_, queues, answer) => {
    const { temporal, list, run, served, route, facts, isKnown } = await namespace({ serving: 12, queues });
    await run(MINUTE);
    const stale = list();
    temporal.handlers.ListWorkerDeployments = () => answer(stale);
    const staysKnown = () => expect(served.filter((ref) => !isKnown(ref) || facts(ref).problem)).toEqual([]);
    await run(MINUTE, staysKnown);
    for (const ref of served) route(ref, 'v2');
    await run(2 * POLL_MS, staysKnown);
    expect(new Set(served.map((ref) => facts(ref).routing.current))).toEqual(new Set(['v2']));
  },
  120_000,
);

test('when Temporal goes away, no routing outlasts three poll intervals, and each says whose fault it is', async () => {
  const { temporal, run, served, never, facts, isKnown } = await namespace({ serving: 12, unstarted: 3, queues: true });
  await run(MINUTE);
  for (const method of Object.keys(temporal.handlers)) {
    temporal.handlers[method] = () => Promise.reject({ code: status.UNAVAILABLE, details: 'Connection dropped' });
  }
  await run(3 * POLL_MS + SECOND);
  expect(served.filter(isKnown)).toEqual([]);
  expect(new Set([...served, ...never].map((ref) => facts(ref).problem?.kind))).toEqual(new Set(['refused']));
}, 120_000);

test('deleted deployments leave no reader, budget or call behind', async () => {
  const budgets = new Budgets();
  const { temporal, source, run, served, never } = await namespace({ serving: 12, unstarted: 30, budgets });
  await run(POLL_MS);
  expect(budgets.size).toBe(1);
  for (const ref of [...served, ...never]) source.facts(ref, null);
  temporal.calls.length = 0;
  await vi.advanceTimersByTimeAsync(2 * MINUTE);
  expect([source.statuses(), budgets.size, temporal.calls, vi.getTimerCount()]).toEqual([[], 0, [], 0]);
}, 120_000);
