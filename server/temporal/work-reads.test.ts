import { status } from '@grpc/grpc-js';
import { defaultPayloadConverter } from '@temporalio/client';
import { expect, test } from 'vitest';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const version = (buildId, deploymentName = 'shop/orders') => ({ deploymentName, buildId });
const work = { pace: 'rare', queues: ["bob's queue"], builds: ['v2'], stretch: null, isSuspect: false };
const listed = (count, more = {}) =>
  Array.from({ length: count }, (_, index) => ({
    execution: { workflowId: `order-${index}`, runId: `run-${index}` },
    type: { name: 'Charge' },
    ...more,
  }));
const groups = (counts) =>
  Object.entries(counts).map(([name, count]) => ({ groupValues: [defaultPayloadConverter.toPayload(name)], count }));
const failure = {
  message: 'Activity task failed',
  cause: { message: 'card\ndeclined', applicationFailureInfo: { type: 'Declined' } },
};
const refuse = (code, details) => () => Promise.reject({ code, details });

/** `suspects` are the running workflows that have no version. */
async function read(handlers, { suspects = [], failed = [], config = {}, plan = {} } = {}) {
  const temporal = await new FakeTemporal().start();
  Object.assign(temporal.handlers, {
    ListWorkflowExecutions: ({ query }) => ({
      executions: query.includes('IS NULL')
        ? suspects
        : /^TemporalWorkerDeploymentVersion.*'Failed'/.test(query)
          ? failed
          : [],
    }),
    ...handlers,
  });
  const { follow, until, source, facts } = connect(temporal.address, { config });
  follow({ work: { ...work, ...plan } });
  await until(({ work: { reading, problem } }) => reading ?? problem);
  return { temporal, source, facts, ...facts(orders).work };
}

const hanging = ({ execution }) => ({
  workflowExecutionInfo: {
    execution,
    type: { name: 'Charge' },
    versioningInfo: { deploymentVersion: version('v1'), versionTransition: { deploymentVersion: version('v2') } },
  },
  pendingWorkflowTask: { attempt: 4 },
});
const retrying =
  (lastFailure, lastDeploymentVersion = version('v2')) =>
  ({ execution }) => ({
    workflowExecutionInfo: { execution, versioningInfo: { deploymentVersion: version('v2') } },
    pendingActivities: [{ activityType: { name: 'charge' }, attempt: 3, lastFailure, lastDeploymentVersion }],
  });

test('thousands of stuck runs take a bounded number of calls, and count for the build that fails them', async () => {
  const { reading, temporal } = await read(
    {
      CountWorkflowExecutions: () => ({ count: 3000 }),
      DescribeWorkflowExecution: hanging,
      GetWorkflowExecutionHistoryReverse: () => ({
        history: {
          events: [
            { workflowExecutionSignaledEventAttributes: {} },
            { workflowTaskFailedEventAttributes: { failure } },
          ],
        },
      }),
    },
    { suspects: listed(15) },
  );
  expect(reading.running).toHaveLength(15);
  expect(reading.running[0]).toMatchObject({
    buildId: 'v2',
    listedBuildId: 'v1',
    weight: 200,
    stall: { kind: 'workflowTasks', failure: { type: 'Declined', message: 'card declined' } },
  });
  expect([temporal.count('DescribeWorkflowExecution'), temporal.count('GetWorkflowExecutionHistoryReverse')]).toEqual([
    15, 5,
  ]);
  expect(temporal.calls.map(({ request }) => request.query)).toContainEqual(
    expect.stringContaining("TaskQueue IN ('bob\\'s queue')"),
  );
});

test.each([
  [
    'encrypted',
    { message: 'Encoded failure', encodedAttributes: { data: Buffer.from('x') } },
    {},
    { message: null, encrypted: true },
  ],
  ['benign', { message: 'not yet', applicationFailureInfo: { category: 1 } }, {}, { benign: true }],
  ['not to be read', failure, { failureText: false }, { type: null, message: null }],
  ["as private as a gate's", failure, { gateFailureText: false }, { type: null, message: null }],
  ["read though a gate's is not", failure, { gateFailureText: false, failureText: true }, { message: 'card declined' }],
])("an activity's failure that is %s", async (_, wire, config, expected) => {
  const { reading } = await read({ DescribeWorkflowExecution: retrying(wire) }, { suspects: listed(1), config });
  expect(reading.running[0].stall).toMatchObject({ kind: 'activities', activityType: 'charge', failure: expected });
});

test("an activity that fails on another deployment's worker is no stall of this one", async () => {
  const { reading } = await read(
    { DescribeWorkflowExecution: retrying(failure, version('v2', 'shop/mail')) },
    { suspects: listed(1) },
  );
  expect(reading.running).toMatchObject([{ stall: null }]);
});

test('timed-out runs count as failed, and the counts stand when histories may not be read', async () => {
  const { reading } = await read(
    {
      CountWorkflowExecutions: () => ({
        groups: groups({ Completed: 9, Failed: 4, TimedOut: 2, Canceled: 7, Terminated: 7, ContinuedAsNew: 3 }),
      }),
      GetWorkflowExecutionHistoryReverse: refuse(status.PERMISSION_DENIED, 'Request unauthorized.'),
    },
    { failed: listed(2) },
  );
  expect(reading.started).toMatchObject([{ buildId: 'v2', completed: 9, continued: 3, failed: 6, running: 0 }]);
  expect(reading.failed[0].runs).toMatchObject([{ workflowId: 'order-0', failure: null }, { workflowId: 'order-1' }]);
});

test('a server without TemporalReportedProblems is asked without it', async () => {
  const { reading, source } = await read({
    ListWorkflowExecutions: ({ query }) =>
      query.includes('Reported')
        ? refuse(status.INVALID_ARGUMENT, "invalid query: invalid search attribute: 'TemporalReportedProblems'")()
        : { executions: query.includes('IS NULL') ? listed(1) : [] },
    DescribeWorkflowExecution: hanging,
  });
  expect(reading.running).toHaveLength(1);
  expect(source.statuses()[0].access.missingFeatures).toEqual(['reported problems']);
});

test('runs that may not be described cost only their own figure', async () => {
  const { reading } = await read(
    { DescribeWorkflowExecution: refuse(status.PERMISSION_DENIED, 'Request unauthorized.') },
    { suspects: listed(1) },
  );
  expect(reading).toMatchObject({
    started: [{ buildId: 'v2' }],
    running: null,
    runningProblem: 'Request unauthorized.',
  });
});

test('refused counts are no problem of the connection', async () => {
  const { problem, facts } = await read({
    CountWorkflowExecutions: refuse(status.PERMISSION_DENIED, 'Request unauthorized.'),
  });
  expect([problem.kind, facts().problem]).toEqual(['forbidden', null]);
});

test('a page of runs with large memos is read, and no memo is kept', async () => {
  const memo = { fields: { note: { data: Buffer.alloc(2 ** 20, 'MARKER') } } };
  const { reading } = await read({ DescribeWorkflowExecution: hanging }, { suspects: listed(5, { memo }) });
  expect(reading.running).toHaveLength(5);
  expect(JSON.stringify(reading)).not.toContain('MARKER');
});

test('a queue that fails a lot does not hide another from the question to the namespace', async () => {
  const temporal = await new FakeTemporal().start();
  temporal.handlers.ListWorkflowExecutions = ({ query }) => ({
    executions: query.includes("NOT IN ('noisy')")
      ? listed(1, { taskQueue: 'orders' })
      : listed(15, { taskQueue: 'noisy' }),
  });
  const { follow, until } = connect(temporal.address);
  follow({ queues: [queue] });
  expect(await until((facts) => facts.failingQueues)).toEqual({ names: ['orders'] });
});

test.each(['rare', 'urgent'])('a new ramp is read ahead of a backlog of readings that began as %s', async (pace) => {
  const temporal = await new FakeTemporal().start();
  const { follow, until, facts } = connect(temporal.address);
  const fleet = Array.from({ length: 30 }, (_, index) => ({ ...orders, name: `orders-${index}` }));
  const last = fleet.at(-1);
  for (const ref of fleet) follow({ work: { ...work, pace } }, ref);
  await until(({ work: { reading } }) => reading, fleet[0]);

  for (const ref of fleet) follow({ work }, ref);
  follow({ work: { ...work, pace: 'urgent', builds: ['v3'] } }, last);
  await until(({ work: { reading } }) => reading?.started[0].buildId === 'v3', last);
  expect(fleet.filter((ref) => facts(ref).work.reading).length).toBeLessThan(10);
});
