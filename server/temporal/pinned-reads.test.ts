import { status } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { toSentence } from '@/lib/format/sentence';
import { MINUTE, SECOND } from '@/lib/format/time';
import { waitPhrase } from '@/lib/rules/pinned';
import { openChannel } from './channel';
import { readPinned } from './pinned-reads';
import { FakeTemporal } from './testing/fake-temporal';
import { connect } from './testing/harness';

const INTERVAL_MS = 15 * SECOND;
const secret = { data: Buffer.from('MARKER') };
const failure = { message: 'Activity task failed', cause: { message: 'card expired' } };
const failingActivity = { activityType: { name: 'charge' }, attempt: 7, lastFailure: failure };

const run = (serial, type = 'Order') => ({
  execution: { workflowId: `order-${serial}`, runId: `run-${serial}` },
  type: { name: type },
  startTime: { seconds: 1000 + serial },
  memo: { fields: { note: secret } },
});
const runs = (count, typeOf = (_) => 'Order') => Array.from({ length: count }, (_, n) => run(n, typeOf(n)));

/** A server whose open runs a test can change between readings. They are given oldest first. */
async function serve(open, pending = {}) {
  const server = await new FakeTemporal().start();
  const state = { server, open, pending, now: 0, reading: null, read: null };
  server.handlers.CountWorkflowExecutions = () => ({ count: state.open.length });
  server.handlers.ListWorkflowExecutions = ({ pageSize, nextPageToken }) => {
    const from = Number(nextPageToken.toString());
    const to = from + Number(pageSize);
    const executions = state.open.toReversed().slice(from, to);
    return { executions, nextPageToken: Buffer.from(to < state.open.length ? String(to) : '') };
  };
  server.handlers.DescribeWorkflowExecution = ({ execution }) => {
    const isOpen = state.open.some((each) => each.execution.runId === execution.runId);
    return { workflowExecutionInfo: { status: isOpen ? 1 : 6, memo: { fields: { note: secret } } }, ...state.pending };
  };
  server.handlers.GetWorkflowExecutionHistoryReverse = () => ({
    history: { events: [{ workflowTaskFailedEventAttributes: { failure: { message: 'nil map' } } }] },
  });
  const connection = openChannel({ address: server.address, options: {} }, 'default');
  onTestFinished(() => connection.close());
  const call = async (_, request) => ({
    answer: await request(connection.workflowService, 'default'),
    readAt: state.now,
  });
  const calls = { visibility: call, describe: call, history: call, intervalMs: INTERVAL_MS };
  state.read = async (afterMs = INTERVAL_MS) => {
    state.now += afterMs;
    state.reading = await readPinned(calls, 'shop/orders', 'v1', state.reading);
    return state.reading;
  };
  return state;
}

test('the oldest is found on the last page, and the ten commonest types are counted over all', async () => {
  const { read } = await serve(runs(450, (n) => (n < 20 ? `Rare${n}` : n % 2 ? 'Order' : 'Refund')));
  const reading = await read();
  expect(reading).toMatchObject({ count: 450, oldest: { workflowId: 'order-0' }, list: { count: 450 } });
  expect(reading.list.types).toHaveLength(10);
  expect(reading.list.types.slice(0, 2)).toEqual(['Order', 'Refund'].map((name) => ({ name, count: 215 })));
  expect(JSON.stringify(reading)).not.toMatch(/memo|MARKER/);
});

test('of more than 1,000, one page gives the types and none is called the oldest', async () => {
  const { read, server } = await serve(runs(1001));
  expect(await read()).toMatchObject({ count: 1001, oldest: null, list: { count: 200 } });
  await read(2 * MINUTE);
  expect(server.count('ListWorkflowExecutions')).toBe(1);
});

test('an oldest that continues as new is dropped at once and replaced, though the count stays', async () => {
  const state = await serve(runs(2));
  await state.read();
  expect((await state.read(2 * MINUTE)).oldest.workflowId).toBe('order-0');
  expect(state.server.count('ListWorkflowExecutions')).toBe(1);
  state.open = [run(1), run(2)];
  expect((await state.read()).oldest.workflowId).toBe('order-1');
  state.open = [run(2), run(3)];
  expect((await state.read()).oldest).toBeNull();
  expect((await state.read(MINUTE)).oldest.workflowId).toBe('order-2');
});

test('an oldest that was moved to another build is dropped', async () => {
  const state = await serve(runs(2));
  await state.read();
  const versioningInfo = { versioningOverride: { pinned: { version: { buildId: 'v2' } } } };
  state.pending = { workflowExecutionInfo: { status: 1, versioningInfo } };
  expect((await state.read()).oldest).toBeNull();
});

test('however fast the runs change, lists add at most a quarter to the counts', async () => {
  const state = await serve(runs(900));
  await state.read();
  state.server.calls.length = 0;
  for (let round = 0; round < 40; round++) {
    state.open.shift();
    await state.read();
  }
  expect(state.server.count('CountWorkflowExecutions')).toBe(40);
  expect(state.server.count('ListWorkflowExecutions')).toBe(10);
});

test.each([
  [{}, 'It has no task, activity or child open, so it waits for a timer or a signal.'],
  [{ pendingWorkflowTask: { attempt: 4 } }, 'Its workflow task keeps failing, at attempt 4: “nil map”'],
  [{ pendingWorkflowTask: { attempt: 1 } }, 'It has a workflow task to do.'],
  [
    { pendingActivities: [{ state: 2 }, failingActivity] },
    'Its activity charge keeps failing, at attempt 7: “card expired”',
  ],
  [
    {
      pendingActivities: [
        { ...failingActivity, lastFailure: { message: 'Encoded failure', encodedAttributes: secret } },
      ],
    },
    'Its activity charge keeps failing, at attempt 7. A codec has encrypted the message.',
  ],
  [{ pendingActivities: [{ activityType: { name: 'ship' }, state: 2 }] }, 'Its activity ship is running.'],
  [{ pendingActivities: [{ activityType: { name: 'ship' }, state: 1 }] }, 'Its activity ship waits for a worker.'],
  [{ pendingChildren: [{ workflowTypeName: 'Delivery' }] }, 'It waits for its child workflow Delivery.'],
  [{ pendingNexusOperations: [{ operation: 'quote' }] }, 'It waits for the Nexus operation quote.'],
])('why the oldest does not finish: %#', async (pending, sentence) => {
  const { read, server } = await serve(runs(1), pending);
  await read();
  expect(toSentence(waitPhrase((await read()).oldest.wait)).text).toBe(sentence);
  expect(server.count('GetWorkflowExecutionHistoryReverse')).toBeLessThanOrEqual(1);
});

test.each([
  ['ListWorkflowExecutions', { oldest: null, list: { count: 0 } }],
  ['DescribeWorkflowExecution', { oldest: { workflowId: 'order-0' }, list: { count: 2 } }],
  ['GetWorkflowExecutionHistoryReverse', { oldest: { wait: { kind: 'failing-workflow-task', failure: null } } }],
])('without leave to call %s the rest stays, and the part comes once it is given', async (method, rest) => {
  const { read, server } = await serve(runs(2), { pendingWorkflowTask: { attempt: 4 } });
  const allowed = server.handlers[method];
  server.handlers[method] = () => Promise.reject({ code: status.PERMISSION_DENIED, details: 'no' });
  expect(await read()).toMatchObject({ count: 2, ...rest });
  server.handlers[method] = allowed;
  expect((await read(MINUTE)).oldest.wait.failure.message).toBe('nil map');
});

test.each([
  [{ failureText: false }, { pendingActivities: [failingActivity] }, undefined],
  [{ gateFailureText: false }, { pendingWorkflowTask: { attempt: 4 } }, undefined],
  [{ gateFailureText: false, failureText: true }, { pendingActivities: [failingActivity] }, 'card expired'],
])('failure texts follow %j', async (config, pending, message) => {
  const { server } = await serve(runs(1), pending);
  const { follow, until } = connect(server.address, { config });
  follow({ pinned: ['v1'] });
  const wait = await until((facts) => facts.pinned[0]?.oldest?.wait);
  expect(wait.failure?.message).toBe(message);
  expect(server.count('GetWorkflowExecutionHistoryReverse')).toBe(0);
});
