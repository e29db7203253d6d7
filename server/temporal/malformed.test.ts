import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { assess } from '@/lib/assess';
import { observationSchema } from '@/lib/observation/deployment';
import { damaged, longestText, MEGABYTE_OF_TEXT, withEachTextHuge, withPart } from '@/lib/testing/damage';
import { settled } from '@/lib/testing/world';
import { deploymentSchema } from '@/lib/views/deployment';
import { openChannel } from './channel';
import { readRouting, readVersion } from './deployment-reads';
import { toProblem } from './errors';
import { readGate } from './gate-reads';
import { HeartbeatReads } from './heartbeat-reads';
import { readPinned } from './pinned-reads';
import { FakeTemporal } from './testing/fake-temporal';
import { readQueue } from './worker-reads';

const runs = { seed: 7, numRuns: Number(process.env.ROLLCALL_PROPERTY_RUNS ?? 40) };
const deploymentName = 'shop/orders';
const world = settled();
world.deploy('v2').start();
world.run().temporal.promote('v2');
world.run().deploy('v3').start();
world.resource.gateWorkflowType = 'Gate';
const sound = world.run().observe();
const { memory } = assess(sound, null, world.settings, world.now);

const time = { seconds: Math.floor(world.now / 1000), nanos: 1 };
const stats = { approximateBacklogCount: 3, approximateBacklogAge: { seconds: 40, nanos: 1 }, tasksDispatchRate: 1 };
const failure = { message: 'Activity task failed', cause: { message: 'No stock' } };
const summary = (buildId, status) => ({
  deploymentVersion: { buildId },
  status,
  createTime: time,
  firstActivationTime: time,
  lastCurrentTime: time,
  lastDeactivationTime: time,
  drainageInfo: { status: 2, lastChangedTime: time },
});
const poller = (identity) => ({
  identity,
  lastAccessTime: time,
  deploymentOptions: { workerVersioningMode: 2, deploymentName, buildId: 'v2' },
});
const worker = (workerIdentity) => ({
  workerHeartbeat: {
    workerIdentity,
    status: 1,
    hostInfo: { hostName: 'host' },
    taskQueue: 'orders',
    deploymentVersion: { deploymentName, buildId: 'v2' },
    sdkName: 'go',
    sdkVersion: '1',
    heartbeatTime: time,
    activityTaskSlotsInfo: { currentUsedSlots: 2, currentAvailableSlots: 0 },
    activityPollerInfo: { currentPollers: 1 },
  },
});
const execution = (workflowId) => ({ execution: { workflowId, runId: 'run' }, startTime: time });
const gate = { buildId: 'v3', workflowId: 'gate', taskQueue: 'orders' };
const gateFacts = async (call) => ({ gates: [await readGate(call, gate, null, call)] });
const gateRun = (status) => ({
  workflowExecutionInfo: { ...execution('gate'), type: { name: 'Gate' }, status, closeTime: time },
  workflowExtendedInfo: { executionExpirationTime: time },
  pendingWorkflowTask: { attempt: 1, scheduledTime: time, startedTime: time },
  pendingActivities: [{ attempt: 2, lastFailure: failure, scheduledTime: time }],
});

/** Where a reply is a list, its second entry stays sound, and `bystander` finds what became of it. */
const readers = {
  routing: {
    replies: {
      DescribeWorkerDeployment: {
        workerDeploymentInfo: {
          routingConfig: {
            currentDeploymentVersion: { buildId: 'v2' },
            rampingDeploymentVersion: { buildId: 'v3' },
            rampingVersionPercentage: 10,
            rampingVersionPercentageChangedTime: time,
          },
          routingConfigUpdateState: 2,
          managerIdentity: 'controller',
          versionSummaries: [summary('v1', 5), summary('v2', 2)],
        },
      },
    },
    read: async (call) => ({ routing: await readRouting(call, deploymentName) }),
    bystander: ({ routing }) => routing.versions.at(-1),
  },
  'the queues of a version': {
    replies: {
      DescribeWorkerDeploymentVersion: { versionTaskQueues: [1, 2].map((type) => ({ name: 'orders', type, stats })) },
    },
    read: async (call) => {
      const { names, backlogs } = await readVersion(call, deploymentName, 'v2', true);
      return { versionQueues: [names], backlogs: [backlogs] };
    },
    bystander: ({ backlogs }) => backlogs[0].queues.at(-1),
  },
  'a queue': {
    replies: { DescribeTaskQueue: { pollers: [poller('1@a'), poller('1@b')], stats } },
    read: async (call) => ({ queues: [await readQueue(call, { name: 'orders', type: 'activity' }, null, false)] }),
    bystander: ({ queues }) => queues[0].pollers.find(({ identity }) => identity === '1@b'),
  },
  heartbeats: {
    replies: { ListWorkers: { workersInfo: [worker('1@a'), worker('1@b')] } },
    read: async (call) => ({ heartbeats: await new HeartbeatReads().read(call) }),
    bystander: ({ heartbeats }) => heartbeats.workers.at(-1),
  },
  'pinned workflows': {
    replies: {
      CountWorkflowExecutions: { count: 1 },
      ListWorkflowExecutions: { executions: [{ ...execution('old'), type: { name: 'Order' } }] },
      DescribeWorkflowExecution: gateRun(1),
    },
    read: async (call) => {
      const calls = { visibility: call, describe: call, history: call, intervalMs: 0 };
      return { pinned: [await readPinned(calls, deploymentName, 'v1', null)] };
    },
  },
  'a running gate': { replies: { DescribeWorkflowExecution: gateRun(1) }, read: gateFacts },
  'a failed gate': {
    replies: {
      DescribeWorkflowExecution: gateRun(3),
      GetWorkflowExecutionHistoryReverse: {
        history: { events: [{ workflowExecutionFailedEventAttributes: { failure } }] },
      },
    },
    read: gateFacts,
  },
};

async function serve() {
  const server = await new FakeTemporal().start();
  const connection = openChannel({ address: server.address, options: {} }, 'default');
  onTestFinished(() => connection.close());
  const call = async (_, request) => ({
    answer: await request(connection.workflowService, 'default'),
    readAt: world.now,
  });
  const answering = (replies) => {
    for (const [method, reply] of Object.entries(replies)) server.handlers[method] = () => reply;
    return call;
  };
  return { server, call, answering };
}

function limitOf(field) {
  if (/(\.identity|workerIdentity)$/.test(field)) return 300;
  if (/sdk(Name|Version)$/.test(field)) return 100;
  return /(message|managerIdentity)$/.test(field) ? 500 : 1000;
}

describe.each(Object.entries(readers))('%s', (_, { replies, read, bystander }) => {
  test('a damaged reply affects only its own entry, and can be judged, shown and recorded', async () => {
    const { answering } = await serve();
    const before = await read(answering(replies));
    const where = (field) =>
      field.includes('.') && !/(Summaries|Queues|pollers|workersInfo)(\.1|\.0$|$)|DeploymentInfo$/.test(field);
    await fc.assert(
      fc.asyncProperty(damaged(replies, { typed: true, where }), async (damagedReplies) => {
        const facts = await read(answering(damagedReplies));
        if (bystander) expect(bystander(facts)).toEqual(bystander(before));
        const observation = { ...sound, temporal: { ...sound.temporal, ...facts } };
        deploymentSchema.parse(assess(observation, memory, world.settings, world.now).view);
        observationSchema.parse(JSON.parse(JSON.stringify(observation)));
      }),
      runs,
    );
  });

  test('an empty reply is read', async () => {
    const { call } = await serve();
    observationSchema.parse({ ...sound, temporal: { ...sound.temporal, ...(await read(call)) } });
  });

  test('no text is kept beyond its limit', async () => {
    const { answering } = await serve();
    for (const [field, huge] of withEachTextHuge(replies)) {
      const reading = read(answering(huge));
      if (field.includes('versionTaskQueues')) await expect(reading).rejects.toThrow('over the limit');
      else expect.soft(longestText(await reading), field).toBeLessThanOrEqual(limitOf(field));
    }
  });
});

test('a queue name of 1,000 characters is whole, and a longer one is refused rather than cut to another name', async () => {
  const { answering } = await serve();
  const { replies, read } = readers['the queues of a version'];
  const path = ['DescribeWorkerDeploymentVersion', 'versionTaskQueues', '0', 'name'];
  const named = (name) => read(answering(withPart(replies, path, name)));
  expect((await named('q'.repeat(1000))).versionQueues[0].queues[0].name).toHaveLength(1000);
  await expect(named(MEGABYTE_OF_TEXT)).rejects.toThrow(/^A task queue of v2 has a name over the limit of 1000 /);
});

test('a reply that is not UTF-8 fails that read alone', async () => {
  const { answering } = await serve();
  const { replies, read } = readers['a queue'];
  const broken = withPart(replies, ['DescribeTaskQueue', 'pollers', '0', 'identity'], '\ud800');
  expect(await read(answering(broken)).catch((error) => toProblem(error, 0))).toMatchObject({ kind: 'other' });
  expect((await read(answering(replies))).queues[0].pollers).toHaveLength(2);
});

test('any error from Temporal becomes a problem of at most 300 characters', async () => {
  const { server, call } = await serve();
  const details = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('x'.repeat(5000)));
  const codes = fc.integer({ min: 1, max: 20 }).filter((code) => code !== 5);
  await fc.assert(
    fc.asyncProperty(codes, details, async (code, text) => {
      server.handlers.DescribeWorkerDeployment = () => Promise.reject({ code, details: text });
      const problem = await readRouting(call, deploymentName).catch((error) => toProblem(error, world.now));
      expect([...problem.detail].length).toBeLessThanOrEqual(300);
      observationSchema.parse({ ...sound, temporal: { ...sound.temporal, problem } });
    }),
    runs,
  );
});
