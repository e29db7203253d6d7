import { status } from '@grpc/grpc-js';
import { defaultPayloadConverter } from '@temporalio/client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { openChannel } from './channel';
import { QueueSurvey } from './queue-survey';
import { readPinnedBuilds, readStranded } from './stranded-reads';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const nothingAround = { judged: [], heartbeats: [], activities: [] };
const leftovers = { knownBuilds: ['v2'], stranded: [], unpinned: [] };
const scheduled = { state: 1, scheduledTime: { seconds: 5 } };

function listIn(query, field) {
  const names = new RegExp(`${field} \\((.*?)\\)`).exec(query)?.[1];
  return names?.split(', ').map((name) => name.slice(1, -1));
}

/** A server with these open runs, oldest first, that follows the parts of a query on which the reads rely. */
async function serve(given) {
  const server = await new FakeTemporal().start();
  const open = given.map((run, serial) => ({ id: `run-${serial}`, queue: 'orders', seconds: 1000 + serial, ...run }));
  const state = { server, open, queues: {}, call: null };
  const matching = (query) => {
    const before = Date.parse(/StartTime < '(.*?)'/.exec(query)?.[1] ?? '');
    return state.open
      .filter(({ queue }) => !listIn(query, 'TaskQueue NOT IN')?.includes(queue))
      .filter(({ queue }) => (/TaskQueue='(.*?)'/.exec(query)?.[1] ?? queue) === queue)
      .filter(({ version }) => listIn(query, 'Deployment IN')?.includes(version.split(':')[0]) ?? true)
      .filter(({ version }) => !listIn(query, 'Version NOT IN')?.includes(version))
      .filter(({ seconds }) => !(seconds * 1000 >= before));
  };
  server.handlers.CountWorkflowExecutions = ({ query }) => ({ count: matching(query).length });
  server.handlers.ListWorkflowExecutions = ({ query, pageSize }) => ({
    executions: matching(query)
      .toReversed()
      .slice(0, pageSize)
      .map(({ id, queue, seconds, version }) => ({
        execution: { workflowId: id, runId: id },
        taskQueue: queue,
        startTime: { seconds },
        searchAttributes: {
          indexedFields: { TemporalWorkerDeploymentVersion: defaultPayloadConverter.toPayload(version) },
        },
      })),
  });
  server.handlers.DescribeWorkflowExecution = ({ execution }) => {
    const run = state.open.find(({ id }) => id === execution.runId);
    const versioningInfo = { deploymentVersion: { buildId: 'v1' }, versioningOverride: run?.override };
    return { workflowExecutionInfo: run ? { versioningInfo } : { closeTime: { seconds: 1 } }, ...run?.pending };
  };
  server.handlers.DescribeTaskQueue = ({ taskQueue, taskQueueType }) => ({
    stats: {},
    versioningInfo: {},
    ...state.queues[taskQueueType === 1 ? taskQueue.name : `${taskQueue.name} activities`],
  });
  const connection = openChannel({ address: server.address, options: {} }, 'default');
  onTestFinished(() => connection.close());
  state.call = async (_, request) => ({
    answer: await request(connection.workflowService, 'default'),
    readAt: Date.now(),
  });
  return state;
}

const many = (count, of) => Array.from({ length: count }, (_, serial) => of(serial));
const waits = (more = {}) => ({ stats: { approximateBacklogCount: 2 }, ...more });
const poller = (ageSeconds, deploymentName) => ({
  identity: '1@pod',
  lastAccessTime: { seconds: Math.floor(Date.now() / 1000) - ageSeconds },
  deploymentOptions: deploymentName && { deploymentName, buildId: 'v1', workerVersioningMode: 2 },
});
const routedTo = (deploymentName) => ({ currentDeploymentVersion: { deploymentName, buildId: 'v1' } });
const activityOn = (name, more = {}) => ({
  pendingActivities: [{ ...scheduled, activityOptions: { taskQueue: { name } }, ...more }],
});

describe('the survey of queues', () => {
  async function surveyOf(runs, queues, around = {}, settings = {}) {
    const state = Object.assign(await serve(runs), { queues });
    const survey = new QueueSurvey({ ...defaultSettings, ...settings });
    let found = [];
    async function round() {
      found = await survey.read(state.call, { ...nothingAround, ...around }, found);
      return found.map(({ name, type, nearest }) => [name, type, nearest].filter(Boolean).join(' '));
    }
    return Object.assign(state, { round });
  }

  test.each([
    ['nobody has ever polled it', waits(), true],
    ['its worker is dead', waits({ pollers: [poller(200)] }), true],
    ['only a versioned worker polls, and no version is current', waits({ pollers: [poller(1, 'plain')] }), true],
    ['its versioned worker is dead', waits({ versioningInfo: routedTo('plain'), pollers: [poller(1)] }), true],
    ['its worker polls', waits({ pollers: [poller(1)] }), false],
    ['its versioned worker polls', waits({ versioningInfo: routedTo('plain'), pollers: [poller(1, 'plain')] }), false],
    ['tasks are taken', { stats: { approximateBacklogCount: 2, tasksDispatchRate: 0.1 } }, false],
    ['no task waits', {}, false],
    ['it is routed to a WorkerDeployment', waits({ versioningInfo: routedTo('shop/mail') }), false],
  ])('runs on a queue where %s', async (_, answer, isNamed) => {
    const { round } = await surveyOf([{ queue: 'mail' }], { mail: answer });
    expect(await round()).toEqual(isNamed ? ['mail workflow'] : []);
  });

  test('leaves alone the queues that a deployment judges, and ignored ones', async () => {
    const runs = ['orders', 'order', 'scratch-1'].map((name) => ({ queue: name }));
    const queues = { orders: waits(), order: waits(), 'scratch-1': waits() };
    const { round, server } = await surveyOf(runs, queues, { judged: [queue] }, { ignoreTaskQueues: ['scratch-*'] });
    expect(await round()).toEqual(['order workflow orders']);
    expect(server.count('DescribeTaskQueue')).toBe(1);
  });

  test('reaches an old run behind hundreds of healthy queues, with two bounded questions a round', async () => {
    const runs = [{ queue: 'dead' }, ...many(400, (serial) => ({ queue: `healthy-${serial % 200}` }))];
    const { round, server } = await surveyOf(runs, { dead: waits() });
    let rounds = 1;
    while ((await round()).length === 0 && rounds < 50) rounds++;
    expect(await round()).toEqual(['dead workflow']);
    const queries = server.calls.flatMap(({ method, request }) =>
      method === 'ListWorkflowExecutions' ? request.query : [],
    );
    expect(queries.length).toBeLessThanOrEqual(2 * (rounds + 1));
    expect(Math.max(...queries.map(({ length }) => length))).toBeLessThan(2000);
  });

  test('keeps a queue while any run is open on it, though its backlog stays after the last', async () => {
    const state = await surveyOf([{ queue: 'mail' }, { queue: 'mail' }], { mail: waits() });
    await state.round();
    state.open.pop();
    expect(await state.round()).toEqual(['mail workflow']);
    state.open.pop();
    expect(await state.round()).toEqual([]);
  });

  test.each([
    ['a misspelt queue', 'ordres', {}, ['ordres activity orders']],
    ["the dead worker's own queue", 'mail', {}, ['mail activity']],
    ['a queue of its own, whose worker may be full', 'orders-gpu', {}, []],
    [
      'a queue whose worker sends heartbeats',
      'ordres',
      { heartbeats: [{ readAt: 9, workers: [{ taskQueue: 'ordres', beatAt: 9 }] }] },
      [],
    ],
  ])('an activity waits on %s', async (_, name, around, found) => {
    const runs = [{ queue: 'mail', pending: activityOn(name) }];
    const { round } = await surveyOf(runs, { [`${name} activities`]: waits() }, { judged: [queue], ...around });
    expect([await round(), await round()]).toEqual([found, found]);
  });

  test('keeps an activity queue when its run cannot be described, and not when the run has closed', async () => {
    const state = await surveyOf([{ queue: 'mail', pending: activityOn('mail') }], { 'mail activities': waits() });
    await state.round();
    const { handlers } = state.server;
    const describeRun = handlers.DescribeWorkflowExecution;
    handlers.DescribeWorkflowExecution = () => Promise.reject({ code: status.INTERNAL, details: 'try again' });
    expect(await state.round()).toEqual(['mail activity']);
    handlers.DescribeWorkflowExecution = describeRun;
    state.open.pop();
    expect(await state.round()).toEqual([]);
  });

  test('activities that wait for a slot of a worker that polls for workflow tasks are served', async () => {
    const queues = { mail: { pollers: [poller(1)] }, 'mail activities': waits() };
    const { round } = await surveyOf([{ queue: 'mail', pending: activityOn('mail') }], queues);
    expect(await round()).toEqual([]);
  });

  test('gives a queue up as soon as a deployment judges it', async () => {
    const runs = [{ queue: 'orders', version: 'none:v1' }];
    const { server } = Object.assign(await serve(runs), { queues: { orders: waits() } });
    const { source, follow, until } = connect(server.address);
    const named = () => source.statuses()[0].unserved.queues.map(({ name }) => name);
    follow({ leftovers });
    await until(() => named().includes('orders'));
    follow({ leftovers, queues: [queue] });
    expect(named()).toEqual([]);
  });

  test('is made once for all the credentials of a namespace, and outlives the one that asks', async () => {
    const { server } = Object.assign(await serve([{ queue: 'mail', version: 'none:v1' }]), {
      queues: { mail: waits() },
    });
    const secret = { key: 'one' };
    const { source, follow } = connect(server.address, {
      access: { apiKeySecret: { name: 'key', key: 'key' } },
      secrets: { 'shop/key': secret, 'bank/key': secret },
    });
    for (const namespace of ['shop', 'bank']) follow({ leftovers }, { ...orders, namespace });
    const telling = () => source.statuses().filter(({ unserved }) => unserved).length;
    expect([source.statuses().length, telling()]).toEqual([2, 1]);
    source.facts(orders, null);
    expect([source.statuses().length, telling()]).toEqual([1, 1]);
  });
});

describe('runs on retired builds', () => {
  test('five questions cover 500 deployments, and name neither live builds nor gates', async () => {
    const { call, server } = await serve([
      { version: 'shop/d499:old:1' },
      ...many(40, () => ({ version: 'shop/d499:older' })),
      { version: 'shop/d7:bad', id: 'test-shop/d7:bad-orders' },
      { version: 'shop/d8:bad', id: 'test-of-my-own' },
      ...many(500, (serial) => ({ version: `shop/d${serial}:v2` })),
    ]);
    const found = await readPinnedBuilds(call, new Map(many(500, (serial) => [`shop/d${serial}`, ['v2']])));
    expect([...found].filter(([, builds]) => builds.length > 0)).toEqual([
      ['shop/d8', ['bad']],
      ['shop/d499', ['old:1', 'older']],
    ]);
    // One more, for the page that one build filled.
    expect(server.count('ListWorkflowExecutions')).toBe(6);
  });

  const read = ({ call }, previous = null) =>
    readStranded(
      { visibility: call, describe: call },
      { deployment: 'shop/orders', buildId: 'v1' },
      ['mail'],
      previous,
    );

  test('the one whose task waits is found page by page, and then kept in view', async () => {
    const state = await serve([{ pending: { pendingWorkflowTask: scheduled } }, ...many(39, () => ({}))]);
    const readings = [];
    for (let round = 0; round < 4; round++) readings.push(await read(state, readings.at(-1)));
    expect(readings.map(({ count, waiting }) => [count, waiting?.run.workflowId])).toEqual([
      [40, undefined],
      [40, undefined],
      [40, 'run-0'],
      [40, 'run-0'],
    ]);
  });

  test.each([
    ['an activity on a queue of the build', { pending: activityOn('mail') }, true],
    ["an activity on another deployment's queue", { pending: activityOn('other') }, false],
    [
      'an activity in its retry delay',
      { pending: activityOn('mail', { nextAttemptScheduleTime: { seconds: 9 } }) },
      false,
    ],
    ['a run that has just been moved', { pending: activityOn('mail'), override: { autoUpgrade: true } }, false],
  ])('whether %s waits for it', async (_, run, isWaiting) => {
    expect((await read(await serve([run]))).waiting !== null).toBe(isWaiting);
  });

  test('a refused question is told as such, and is no problem of the connection', async () => {
    const { server } = await serve([]);
    server.handlers.ListWorkflowExecutions = () => Promise.reject({ code: status.PERMISSION_DENIED, details: 'no' });
    const { follow, until, facts, source } = connect(server.address);
    follow({ leftovers });
    await until((each) => each.leftovers.pinnedBuilds === null && source.statuses()[0].unserved.state === 'failed');
    expect([facts().problem, source.statuses()[0].problem]).toEqual([null, null]);
  });
});

test("a change in a queue's routing hurries the read of the deployment's, unless that already agrees", async () => {
  const state = await serve([]);
  const version = (buildId) => ({ currentDeploymentVersion: { deploymentName: 'shop/orders', buildId } });
  let current = 'v1';
  state.server.handlers.DescribeWorkerDeployment = () => ({
    workerDeploymentInfo: { routingConfig: version(current) },
  });
  state.queues.orders = { versioningInfo: version('v1') };
  // Routing is due once an hour, and the queue every few seconds.
  const { follow, until } = connect(state.server.address);
  follow({ queues: [{ ...queue, pace: 'urgent' }] });
  await until((facts) => facts.routing && facts.queues[0]);
  current = 'v2';
  state.queues.orders = { versioningInfo: version('v2') };
  await until((facts) => facts.routing.current === 'v2');

  state.queues.orders = { versioningInfo: { ...version('v2'), updateTime: { seconds: 7 } } };
  await until((facts) => facts.queues[0].routing.changedAt === 7000);
  const asked = state.server.count('DescribeTaskQueue');
  await vi.waitUntil(() => state.server.count('DescribeTaskQueue') > asked, { timeout: 20_000 });
  expect(state.server.count('DescribeWorkerDeployment')).toBe(2);
}, 60_000);
