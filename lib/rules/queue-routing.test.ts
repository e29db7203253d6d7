import { describe, expect, test } from 'vitest';
import { assess } from '../assess';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { testRules } from '../testing/rule-table';
import { alarms, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

const other = { deploymentName: 'b/new', buildId: 'n1' };
const nexus = { name: 'nightly', type: 'nexus' };

function take(world, name = 'orders', routing = { current: other }) {
  world.temporal.leftovers.rerouted.set(name, { changedAt: world.now, ...routing });
  return world;
}

function send(world, name, { type = 'workflow', buildId = null, count = 3, dispatchRate = 0 } = {}) {
  world.temporal.waiting.push({ buildId, queue: { name, type }, count, sinceAt: world.now, dispatchRate });
  return world;
}

const twoQueues = (extra = bothTypes('nightly'), world = new World()) =>
  settled({ queues: [...bothTypes('orders'), ...extra] }, world);
/** `v1` drains and still polls the extra queues, and the current `v2` polls only `orders`. */
const dropped = (extra, world) => withDraining(withCandidate({}, twoQueues(extra, world)));

function prune(world, id, keepsRecord = false) {
  world.build(id).scale(0);
  if (!keepsRecord) world.run().temporal.deleteVersion(id);
  world.run(15 * SECOND);
  world.build(id).deleteDeployment();
  return world.run().skip(HOUR);
}

/** `v2` never served, and has been scaled to zero since `v3` replaced it. */
function superseded() {
  const world = withCandidate();
  world.deploy('v3').start();
  world.run(10 * SECOND).temporal.promote('v3');
  world.run().build('v2').scale(0);
  return world.run().skip(3 * MINUTE);
}

function pin(world, id, runs = {}) {
  world.temporal.leftovers.stranded.set(id, { count: 1, ...runs });
  return world;
}

/** Keeps a worker of no deployment polling these queues. */
function pollUnversioned(world, queues) {
  world.judge = (...given) => {
    for (const queue of queues)
      world.temporal.poll(queue, { identity: '1@plain', deploymentName: null, buildId: null });
    return assess(...given);
  };
  return world;
}

testRules('Routing', {
  TaskQueueRoutedElsewhere: {
    mend: (world) => world.temporal.leftovers.rerouted.clear(),
    fires: {
      'another deployment was promoted on its queue': {
        when: take,
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning', buildId: 'v1', taskQueue: 'orders' },
        says: ['orders is routed to b/new, not to current build v1', '100% to build n1 of b/new', '--name b/new'],
      },
      'another deployment ramps on its queue': {
        when: (world) => take(world, 'orders', { ramping: other, rampPercentage: 25 }),
        is: { severity: 'warning' },
        says: ['orders is partly routed to b/new', "only 75% of the queue's new work"],
      },
      'its own ramp takes a share back from the other deployment': {
        from: withCandidate,
        when: (world) => take(world).temporal.ramp('v2', 10),
        is: { buildId: 'v1', severity: 'warning' },
        says: ['90% to build n1 of b/new', "none of the queue's new work"],
      },
    },
    quiet: {
      'its own ramp': { from: withCandidate, when: (world) => world.temporal.ramp('v2', 50) },
      'the queue has moved from its draining build to another deployment': {
        from: dropped,
        when: (world) => take(world, 'nightly'),
      },
      'the queue is ignored': {
        from: () => twoQueues(undefined, new World({ ignoreTaskQueues: ['night*'] })),
        when: (world) => take(world, 'nightly'),
      },
    },
  },

  TaskQueueUnserved: {
    mend: (world) => Object.assign(world.temporal, { waiting: [] }),
    fires: {
      'workflows wait on a queue that only the draining build polls': {
        from: dropped,
        when: (world) => send(world, 'nightly'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'critical', buildId: 'v2', taskQueue: 'nightly', tasksWait: true },
        says: [
          'Nobody serves nightly: v1 last served it, and current build v2 does not poll it',
          '3 tasks waiting',
          'Draining build v1 polls it',
        ],
      },
      'the build that served it has been pruned': {
        from: () => prune(withDrained(dropped()), 'v1'),
        when: (world) => send(world, 'nightly'),
        is: { severity: 'critical', taskQueue: 'nightly' },
        says: ['v1 last served it'],
        mend: (world) => Object.assign(world.temporal.leftovers, { runsClosed: true }),
      },
      'the new build polls the queue for workflows but not for activities': {
        from: () => withDraining(withCandidate({ queues: [{ name: 'orders', type: 'workflow' }] })),
        when: (world) => send(world, 'orders', { type: 'activity' }),
        is: { severity: 'critical', taskQueue: 'orders' },
        says: ['Nobody serves orders for activity tasks'],
        mend: (world) => pollUnversioned(world, [{ name: 'orders', type: 'activity' }]),
      },
      'only the target polls the queue': {
        from: () => withCandidate({ queues: [...bothTypes('orders'), ...bothTypes('refunds')] }),
        when: (world) => send(world, 'refunds'),
        is: { severity: 'warning', taskQueue: 'refunds' },
        says: ['v2 has polled it but is not current', 'Let the rollout of v2 finish'],
        mend: (world) => world.temporal.promote('v2'),
      },
    },
    quiet: {
      'nothing waits on the dropped queue': { from: dropped, when: () => {} },
      'the tasks are pinned to the draining build': {
        from: dropped,
        when: (world) => send(world, 'nightly', { buildId: 'v1', type: 'activity' }),
      },
      'another deployment has taken the queue over': {
        from: dropped,
        when: (world) => send(take(world, 'nightly'), 'nightly'),
      },
      'an unversioned worker has taken it over': {
        from: dropped,
        when: (world) => send(pollUnversioned(world, bothTypes('nightly')), 'nightly'),
      },
      'that worker has every activity slot in use': {
        from: dropped,
        when: (world) =>
          send(pollUnversioned(world, [{ name: 'nightly', type: 'workflow' }]), 'nightly', { type: 'activity' }),
      },
      'somebody takes its tasks unseen': {
        from: dropped,
        when: (world) => {
          withDrained(world);
          send(world, 'nightly', { type: 'activity', dispatchRate: 0.1 });
        },
      },
      'the queue is ignored': {
        from: () => dropped(undefined, new World({ ignoreTaskQueues: ['nightly'] })),
        when: (world) => send(world, 'nightly'),
      },
      'the queue belonged to one pod of the old build': {
        from: () => dropped([{ name: 'orders-v1-7d4b9c8f6d-x2x9z', type: 'activity' }]),
        when: (world) => send(withDrained(world), 'orders-v1-7d4b9c8f6d-x2x9z', { type: 'activity' }),
      },
      'nobody calls the dropped Nexus queue': { from: () => dropped([nexus]), when: () => {} },
    },
  },

  WorkflowsStranded: {
    mend: (world) => world.temporal.leftovers.stranded.clear(),
    fires: {
      'a run is pinned to a superseded build': {
        from: superseded,
        when: (world) => pin(world, 'v2'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: [
          '1 workflow is pinned to deprecated build v2, which has no workers',
          /update-options --query .*orders:v2.*NOT STARTS_WITH.*--versioning-override-build-id v3/,
        ],
      },
      'its task waits, and the build is pruned': {
        from: () => prune(superseded(), 'v2'),
        when: (world) => pin(world, 'v2', { waits: true }),
        is: { severity: 'critical', buildId: 'v2', tasksWait: true },
        says: ['pruned build v2', 'A workflow task of order-1 waits on orders'],
      },
      'a task waits among more runs than are described': {
        from: superseded,
        when: (world) => send(pin(world, 'v2', { count: 400 }), 'orders', { buildId: 'v2', count: 1 }),
        is: { severity: 'critical' },
        says: ['400 workflows are pinned', 'Its backlog holds 1 task'],
      },
      "the only task in its backlog is its gate's": {
        from: superseded,
        when: (world) => send(pin(world, 'v2'), 'orders', { buildId: 'v2', count: 1 }),
        is: { severity: 'warning' },
        says: ['No task was seen to wait yet'],
      },
      'the build was pruned before Rollcall first looked': {
        when: (world) => pin(world, 'v0', { count: 2 }),
        is: { severity: 'warning' },
        says: ['2 workflows are pinned to pruned build v0'],
      },
    },
    quiet: {
      'the build drains': { from: withDraining, when: (world) => pin(world, 'v1', { waits: true }) },
      'the drained build still has its workers': {
        from: withDrained,
        when: (world) => pin(world, 'v1', { waits: true }),
      },
      'its workers run in another cluster': {
        from: () => withDrained(withDraining(withCandidate({}, settled({ elsewhere: true, identity: '1@afar' })))),
        when: (world) => pin(world, 'v1').build('v1').scale(0),
      },
    },
  },
});

describe('a queue that another deployment has taken', () => {
  test('says so on its badge, and the build claims no share', () => {
    const world = take(settled()).run(20 * SECOND);
    expect(world.badge()).toMatchObject({ state: 'routed-elsewhere', health: 'idle', reason: 'routed to b/new' });
    expect(world.version()).toMatchObject({
      trafficPercentage: 0,
      verdict: 'Current, with 0% of new workflows. Its queue orders is routed to b/new.',
    });
  });

  test('leaves the share of the other queues', () => {
    const world = take(twoQueues(), 'nightly').run(20 * SECOND);
    expect(world.version()).toMatchObject({ trafficPercentage: 100, sharedQueues: ['nightly'] });
    expect(world.version().verdict).toMatch(/^Current, with 100% of new workflows except on nightly\./);
  });

  test('is no outage when its workers go, until a task waits for this very build', () => {
    const world = take(settled()).run(20 * SECOND);
    world.build('v1').scale(0);
    send(world, 'orders', { buildId: 'n1' }).run(10 * MINUTE);
    expect(alarms(world).filter((alarm) => alarm !== 'warning')).toEqual([
      expect.stringMatching(/^TaskQueueRoutedElsewhere/),
    ]);
    send(world, 'orders', { buildId: 'v1' }).run(MINUTE);
    expect(world.finding('NoActivePollers')).toMatchObject({ severity: 'critical' });
  });

  test('may be dropped by the next build', () => {
    const world = withCandidate({}, take(twoQueues(), 'nightly')).run(5 * MINUTE);
    expect(world.finding('TaskQueueDropped')).toBeUndefined();
  });

  test('is not told of while the queue has yet to hear of our own promotion', () => {
    const world = withCandidate();
    world.temporal.promote('v2');
    take(world, 'orders', { current: other, changedAt: world.now - HOUR }).run();
    expect(world.badge('v2').state).toBe('polling');
    expect(world.run(30 * SECOND).badge('v2').state).toBe('routed-elsewhere');
  });
});

test('calls to a dropped Nexus queue are an outage, though it has no backlog', () => {
  const world = dropped([nexus]);
  const backlog = world.temporal.backlog.bind(world.temporal);
  world.temporal.backlog = (queue, build) => ({ ...backlog(queue, build), addRate: queue.type === 'nexus' ? 0.2 : 0 });
  expect(world.run(2 * MINUTE).finding('TaskQueueUnserved')).toMatchObject({
    severity: 'critical',
    taskQueue: 'nightly',
    impact: 'Nexus calls arrive, and time out.',
  });
});

test('the way out of a dropped queue is not back to a build that was found worse', () => {
  const world = send(dropped(), 'nightly').run(2 * MINUTE);
  const advice = () => world.finding('TaskQueueUnserved').nextSteps[0].text;
  expect(advice()).toContain('or go back to v1');
  world.memory.versions.find(({ buildId }) => buildId === 'v1').comparison = {
    buildId: 'v1',
    against: 'v0',
    verdict: 'worse',
    worseAt: ['workflows'],
    summary: 'Worse.',
    since: new Date(world.now - HOUR).toISOString(),
  };
  world.run();
  expect(advice()).not.toContain('go back');
});

test("with no memory, Temporal's record of the pruned build tells which queue was dropped", () => {
  const world = send(prune(withDrained(dropped()), 'v1', true), 'nightly');
  Object.assign(world, { memory: null }).startRollcall();
  expect(world.run(2 * MINUTE).finding('TaskQueueUnserved')?.summary).toContain('v1 last served it');
});

test('a stranded build is not called unneeded', () => {
  const world = superseded();
  expect(world.badge('v2').reason).toBe('no longer needed');
  expect(
    pin(world, 'v2')
      .run(2 * MINUTE)
      .version('v2').health,
  ).toBe('warning');
  expect(world.badge('v2').reason).toBe('workflows are still pinned to this build');
});

test('nor is a dropped queue, while tasks wait on it', () => {
  const world = send(withDrained(dropped()), 'nightly').run(20 * SECOND);
  expect(world.badge('v1', 'workflow', 'nightly').reason).toBe('tasks wait, but go to unversioned workers');
  expect(world.badge('v1', 'workflow', 'orders').reason).toBe('no longer needed');
});
