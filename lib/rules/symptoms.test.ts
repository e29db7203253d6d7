import { MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { testRules } from '../testing/rule-table';
import { asleep, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

const twoQueues = () => settled({ queues: bothTypes('orders', 'refunds') });
const revive = (world) => {
  for (const build of world.builds.values())
    build.set({ frozen: false, saturated: false, queues: bothTypes('orders', 'refunds') }).start();
  world.temporal.waiting = [];
};
const freezeAfterPoll = (world, id) => {
  world.build(id).set({ pollEveryMs: 0 });
  return world.run().build(id).set({ frozen: true });
};
const activities = { name: 'orders', type: 'activity' };
const replicated = (count, worker = {}, tellsPartitions = true) => {
  const world = settled(worker);
  world.temporal.tellsPartitions = tellsPartitions;
  world.build('v1').scale(count).start();
  return world.run(3 * MINUTE);
};
const freezePods = (world, ...numbers) => world.build('v1').set({ frozenPods: numbers.map((n) => `orders-v1-${n}`) });
const leaveQueues = ({ temporal }, count) => {
  const names = Array.from({ length: count }, (_, index) => `0f8fad5b-d9cb-469f-a165-7086772895${10 + index}@gone`);
  temporal.queuesOf.get('v1').push(...names.map((name) => ({ name, type: 'activity' })));
};
const unroutedFirst = () => {
  const world = new World();
  world.resource.strategy = 'Manual';
  world.deploy('v1').start();
  return world.run();
};
const unroutedTasks = ({ temporal, now }) =>
  temporal.waiting.push({
    buildId: null,
    queue: { name: 'orders', type: 'workflow' },
    count: 4,
    sinceAt: now,
    dispatchRate: 0,
  });

testRules('Symptoms', {
  NoActivePollers: {
    mend: revive,
    fires: {
      'the current version dies while the draining one polls': {
        from: withDraining,
        when: (world) => world.build('v2').crashLoop().enqueue(12),
        is: { severity: 'critical', buildId: 'v2', taskQueue: 'orders', explainedBy: ['PodsCrashing'] },
        says: [
          'Nothing polls orders for current build v2',
          '100% of new workflows',
          /12 tasks waiting, the oldest for [34] min/,
          'workflow and activity tasks',
          'Last poll:',
          'Draining build v1 polls this queue, but cannot take these tasks. That makes the controller say ActivePollers',
          'kubectl --context prod -n shop logs deployment/orders-v2 -c worker',
          '--address temporal.example:7233 --namespace default',
        ],
      },
      'a frozen worker, only after the poller timeout and its confirmation': {
        when: (world) => freezeAfterPoll(world, 'v1'),
        notBeforeMs: 95 * SECOND,
        runMs: 120 * SECOND,
        is: { severity: 'critical', explainedBy: ['ReadyButNotPolling'] },
        says: ['silent for longer than the poller timeout of 90 s', 'No task is waiting'],
      },
      'a ramping version': {
        from: withCandidate,
        when: (world) => [world.temporal.ramp('v2', 10), world.build('v2').crashLoop()],
        runMs: 5 * SECOND,
        is: { severity: 'critical', buildId: 'v2' },
        says: ['ramping build v2', '10% of new workflows', 'from a stopped container'],
      },
      'a draining version': {
        from: withDraining,
        when: (world) => world.build('v1').crashLoop(),
        is: { severity: 'critical', buildId: 'v1' },
        says: ['3 pinned workflows cannot go on'],
      },
      'a pending version': {
        from: withCandidate,
        when: (world) => world.build('v2').crashLoop(),
        is: { severity: 'warning', buildId: 'v2' },
        says: ['It gets no new workflows yet. v1 still serves.'],
      },
      'an unused queue of a version that polls others': {
        from: twoQueues,
        when: (world) => world.build('v1').set({ queues: bothTypes('orders') }),
        is: { severity: 'warning', taskQueue: 'refunds' },
        says: ['Nothing polls refunds'],
      },
      'that queue with a task': {
        from: twoQueues,
        when: (world) =>
          world
            .build('v1')
            .set({ queues: bothTypes('orders') })
            .enqueue(1, { name: 'refunds' }),
        is: { severity: 'critical', taskQueue: 'refunds' },
        says: ['1 task waiting'],
      },
      'one task type': {
        when: (world) => world.build('v1').set({ queues: [{ name: 'orders', type: 'activity' }] }),
        is: { severity: 'warning' },
        says: ['Nothing polls orders for workflow tasks of current build v1'],
      },
    },
    quiet: {
      'one of two pods crashes': { when: (world) => world.build('v1').scale(2).start().crashLoop() },
      'a drained version crashes': { from: withDrained, when: (world) => world.build('v1').crashLoop() },
    },
  },

  BacklogStalled: {
    mend: revive,
    fires: {
      'before the poller timeout': {
        when: (world) => freezeAfterPoll(world, 'v1').enqueue(3),
        notBeforeMs: 25 * SECOND,
        runMs: 50 * SECOND,
        is: { severity: 'warning', buildId: 'v1', taskQueue: 'orders' },
        says: ['dead or saturated', '3 tasks waiting'],
      },
      'only the one of current and ramping that does not poll': {
        from: withCandidate,
        when: (world) => {
          world.resource.strategy = 'Manual';
          world.temporal.ramp('v2', 50);
          freezeAfterPoll(world, 'v2').enqueue(3);
          world.build('v1').enqueue(3);
        },
        runMs: MINUTE,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['ramping build v2 takes none'],
      },
    },
    quiet: {
      'a poll is newer than the oldest task': { when: (world) => world.build('v1').enqueue(3) },
      'tasks are dispatched': { when: (world) => freezeAfterPoll(world, 'v1').enqueue(3, {}, 2), runMs: MINUTE },
      'the queue is idle': { from: asleep, when: (world) => world.build('v1').enqueue(3), runMs: 2 * MINUTE },
      'the queue is busy': {
        when: (world) => {
          world.build('v1').set({ saturated: true });
          world
            .run(2 * MINUTE)
            .build('v1')
            .enqueue(3, { type: 'activity' });
        },
      },
    },
  },

  WorkersSaturated: {
    mend: revive,
    fires: {
      'a heartbeat shows no free slot': {
        when: (world) => {
          world.build('v1').autoscale({ min: 1, max: 1 }).set({ saturated: true, heartbeats: true });
          world
            .run(2 * MINUTE)
            .build('v1')
            .enqueue(7, { type: 'activity' });
        },
        notBeforeMs: MINUTE,
        is: { severity: 'warning', buildId: 'v1', taskQueue: 'orders' },
        says: ['are saturated on orders', '4 slots in use', '1 of 1 replica ready', 'is at its maximum', '7 tasks'],
      },
      'no heartbeat': {
        when: (world) => world.build('v1').set({ saturated: true }).enqueue(7, { type: 'activity' }),
        is: { severity: 'warning' },
        says: ['saturated or dead', 'no autoscaler adds more'],
      },
    },
    quiet: {
      'nothing waits': { when: (world) => world.build('v1').set({ saturated: true, heartbeats: true }) },
      'old tasks, but free slots': { when: (world) => world.build('v1').enqueue(7, { type: 'activity' }) },
    },
  },

  SomePodsNotPolling: {
    mend: (world) => world.build('v1').set({ frozenPods: [] }),
    fires: {
      'two of three are frozen': {
        from: () => replicated(3),
        when: (world) => freezePods(world, 2, 3),
        notBeforeMs: 70 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['2 of 3 pods are Ready but not polling', 'logs orders-v1-2', /delete pod orders-v1-2 orders-v1-3$/m],
      },
      'one of four, long after Temporal has forgotten it': {
        from: () => replicated(4, {}, false),
        when: (world) => freezePods(world, 4),
        runMs: 20 * MINUTE,
        is: { severity: 'info' },
        says: ['1 of 4 pods is', 'orders-v1-4', '3 other pods'],
      },
      'beside a pod that has yet to start, and so takes no work': {
        from: () => replicated(2),
        when: (world) => freezePods(world, 2).scale(3),
        is: { severity: 'warning' },
        says: ['1 of 3 pods is', 'falls on 1 other pod.'],
      },
      'one that only runs activities, whose heartbeats have stopped too': {
        from: () => replicated(2, { queues: [activities], heartbeats: true }, false),
        when: (world) => freezePods(world, 2).enqueue(3, activities, 1),
        runMs: 3 * MINUTE,
        is: { severity: 'warning' },
        says: ['orders-v1-2'],
      },
    },
    quiet: {
      'all are frozen, which is an outage': { from: () => replicated(2), when: (world) => freezePods(world, 1, 2) },
      'the root partition misses a pod for minutes, and the others cannot be read': {
        from: () => replicated(3, {}, false),
        when: ({ temporal }) => {
          const poll = temporal.poll.bind(temporal);
          temporal.poll = (queue, worker) => poll(queue, { ...worker, offRoot: worker.identity.endsWith('-3') });
        },
        runMs: 4 * MINUTE,
      },
      'identities name no pod': {
        from: () => replicated(3, { identity: 'worker' }),
        when: (world) => freezePods(world, 2),
      },
      'one that only runs activities may be in a long one': {
        from: () => replicated(2, { queues: [activities] }),
        when: (world) => freezePods(world, 2).enqueue(3, activities, 1),
      },
      'a pod has never polled': {
        when: (world) => freezePods(world, 2).scale(2).start(),
      },
      'a pod crash-loops': { from: () => replicated(3), when: (world) => world.build('v1').crashLoop() },
      'a restarted worker takes a while to poll': {
        from: () => replicated(3),
        when: (world) => freezePods(world, 1).exit(0).start(),
        runMs: 115 * SECOND,
      },
      'a pod comes back late after a restart of Temporal': {
        from: () => replicated(3),
        when: (world) => [freezePods(world, 2), world.restartTemporal(3 * MINUTE)],
        runMs: MINUTE,
      },
    },
  },

  TaskQueueLimitNear: {
    mend: (world) => {
      withDrained(withDraining(withCandidate({}, world)));
    },
    fires: {
      'each pod has left a queue behind': {
        when: (world) => leaveQueues(world, 79),
        is: { severity: 'info', buildId: 'v1' },
        says: ['has registered 80 task queues', 'one pod each: 79 of 80', 'describe-version'],
      },
    },
    quiet: { 'with room to spare': { when: (world) => leaveQueues(world, 78) } },
  },

  VersionNotRegistered: {
    mend: revive,
    fires: {
      'its pods run, and the grace is over': {
        when: (world) => world.deploy('v2', { frozen: true }).start(),
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: [
          'has not registered',
          'TLS settings',
          'namespace other than default',
          'cap on deployments',
          'v1 still serves',
        ],
      },
      'at once with a failing pod, and critical with no current version': {
        from: () => new World(),
        when: (world) => world.deploy('v1').wait('ImagePullBackOff'),
        runMs: 5 * SECOND,
        is: { severity: 'critical', explainedBy: ['PodsCannotStart'] },
        says: ['only unversioned workers can serve'],
      },
    },
    quiet: {
      'it registers late in the grace': {
        when: (world) => [
          world.deploy('v2'),
          world
            .run(110 * SECOND)
            .build('v2')
            .start(),
        ],
      },
      'Temporal cannot be read': {
        when: (world) => [world.deploy('v2'), Object.assign(world, { temporalDown: true })],
      },
    },
  },

  NoCurrentVersion: {
    mend: (world) => world.temporal.promote('v1'),
    fires: {
      'tasks wait': {
        from: unroutedFirst,
        when: unroutedTasks,
        is: { severity: 'critical' },
        says: ['tasks on orders go to workers that do not exist', '4 tasks waiting'],
      },
    },
    quiet: {
      'no task waits': { from: unroutedFirst, when: () => {} },
      "only its own gate's task waits": { from: unroutedFirst, when: (world) => world.build('v1').enqueue(1) },
      'an unversioned worker polls': {
        from: unroutedFirst,
        when: (world) => {
          unroutedTasks(world);
          world.temporal.poll(
            { name: 'orders', type: 'workflow' },
            { identity: 'old', deploymentName: null, buildId: null },
          );
        },
        runMs: MINUTE,
      },
      "the first version is promoted at the controller's next pass": {
        from: unroutedFirst,
        when: (world) => [unroutedTasks(world), world.run(10 * SECOND).temporal.promote('v1')],
      },
    },
  },
});
