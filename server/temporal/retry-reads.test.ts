import { expect, test } from 'vitest';
import { readRetries } from './retry-reads';

const ZERO_S = 1_800_000_000;
const after = (seconds) => ({ seconds: ZERO_S + seconds });
const activity = (change) => ({
  activityType: { name: 'render' },
  attempt: 2,
  lastDeploymentVersion: { deploymentName: 'shop/orders', buildId: 'v1' },
  lastFailure: { message: 'worker is shutting down' },
  lastAttemptCompleteTime: after(1),
  activityOptions: {
    heartbeatTimeout: { seconds: 30 },
    startToCloseTimeout: { seconds: 600 },
    retryPolicy: { initialInterval: { seconds: 1 }, backoffCoefficient: 2, maximumInterval: { seconds: 100 } },
  },
  ...change,
});
const timeout = (timeoutType) => ({ message: 'activity timeout', timeoutFailureInfo: { timeoutType } });

/** `own` and `other` are the pending activities of one run on the build's queue, and of one on another. */
async function read({ own = [], other = [], runs = [] }) {
  const queries = [];
  const service = {
    listWorkflowExecutions: async ({ query }) => {
      queries.push(query);
      const id = query.includes('NOT IN') ? 'other' : 'own';
      return { executions: [{ execution: { workflowId: id, runId: id } }] };
    },
    describeWorkflowExecution: async ({ execution }) => ({ pendingActivities: { own, other }[execution.runId] }),
  };
  const call = async (_, request) => ({ answer: await request(service, 'default'), readAt: 0 });
  const plan = { buildId: 'v1', queues: ["o'rders"], zeroAt: ZERO_S * 1000, wokeAt: null, runs };
  const { activities } = await readRetries({ list: call, describe: call }, 'shop/orders', plan);
  return {
    queries,
    times: activities.map(({ aliveAt, failedAt }) => [aliveAt / 1000 - ZERO_S, failedAt / 1000 - ZERO_S]),
  };
}

test.each([
  ['a failure that the worker reported', {}, [[1, 1]]],
  ['a heartbeat timeout', { lastFailure: timeout(4), attempt: 5, scheduledTime: after(36) }, [[-2, 28]]],
  [
    'a timeout, at the longest backoff',
    { lastFailure: timeout(1), attempt: 9000, scheduledTime: after(640) },
    [[-60, 540]],
  ],
  ['a timeout with no time', { lastFailure: timeout(1) }, []],
  ['a first attempt', { attempt: 1, lastFailure: null, lastAttemptCompleteTime: null }, []],
  ['a benign failure', { lastFailure: { message: 'not yet', applicationFailureInfo: { category: 1 } } }, []],
  ['another build', { lastDeploymentVersion: { deploymentName: 'shop/orders', buildId: 'v2' } }, []],
])('the last sign of life and the end of an attempt, for %s', async (_, change, times) => {
  expect((await read({ own: [activity(change)] })).times).toEqual(times);
});

test('lists runs only until it has found a loss', async () => {
  const lost = [activity({})];
  expect((await read({ own: lost, runs: [{ workflowId: 'own', runId: 'own' }] })).queries).toEqual([]);
  expect((await read({ own: lost })).queries).toEqual([expect.stringContaining("TaskQueue IN ('o\\'rders')")]);
  expect(await read({ other: lost })).toMatchObject({ queries: { length: 2 }, times: [[1, 1]] });
});
