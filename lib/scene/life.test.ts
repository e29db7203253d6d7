import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { alarms, asleep, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

const activities = { name: 'orders', type: 'activity' };
const nexus = { name: 'orders', type: 'nexus' };
const mark = (world, ...which) => `${world.badge(...which)?.state} ${world.badge(...which)?.health}`;
const beyondSaturation = (world) =>
  world.views.flatMap(({ findings }) => findings.map(({ rule }) => rule)).filter((rule) => rule !== 'WorkersSaturated');
const healths = (world, type = 'activity') => [
  ...new Set(
    world.views.flatMap(({ versions }) =>
      versions[0].taskQueues.filter((queue) => queue.type === type).map(({ health }) => health),
    ),
  ),
];

function from(worker, world = settled(worker)) {
  world.run(MINUTE).views.length = 0;
  return world;
}

/** Temporal's rates show the last 30 s. */
function dispatchFor(world, ms) {
  for (const tasks of world.temporal.waiting) tasks.dispatchRate = 0.03;
  world.run(ms);
  for (const tasks of world.temporal.waiting) tasks.dispatchRate = 0;
  return world;
}

function stepwise(world, ms) {
  for (let passed = 0; passed < ms; passed += 5 * SECOND) world.run();
  return world;
}

describe.each([true, false])('a worker that the root partition misses (heartbeats: %s)', (heartbeats) => {
  function missed(tellsPartitions) {
    const world = from({ queues: [activities], heartbeats });
    world.temporal.tellsPartitions = tellsPartitions;
    world.build('v1').set({ offRoot: true }).enqueue(50, activities, 0.05);
    world.temporal.forgetWorkers();
    return world.run(2 * MINUTE);
  }

  test('is found on the other partitions', () => {
    const world = missed(true).run(10 * MINUTE);
    expect(alarms(world)).toEqual([]);
    expect(world.badge('v1', 'activity')).toMatchObject({ state: 'polling', health: 'healthy', livePollers: 1 });
    expect(world.view.findings).toEqual([]);
  });

  test('is known by its dispatch rate where they are refused, also through a gap in it', () => {
    const world = missed(false);
    world.views.length = 0;
    for (let round = 0; round < 8; round++) dispatchFor(world, 30 * SECOND).run(20 * SECOND);
    expect(beyondSaturation(world)).toEqual([]);
    expect(healths(world)).toEqual(['healthy']);
  });

  test.each([true, false])('is red at once when it crash-loops, whatever the rate says (partitions: %s)', (told) => {
    const world = missed(told);
    world.build('v1').crashLoop();
    expect(mark(world.lookAtKubernetes(), 'v1', 'activity')).toBe('no-pollers critical');
  });
});

test("another version's dispatches are no sign of life", () => {
  const world = withDraining();
  world.build('v1').set({ frozen: true }).enqueue(3, activities);
  world.build('v2').enqueue(3, activities, 5);
  expect(mark(world.run(3 * MINUTE), 'v1', 'activity')).toBe('no-pollers critical');
});

test('the other partitions are read only while a queue is in doubt', () => {
  const world = from({ pollEveryMs: MINUTE });
  const doubted = new Set();
  const { judge } = world;
  world.judge = (...args) => {
    const result = judge(...args);
    for (const { type, inDoubt } of result.plan.queues) if (inDoubt) doubted.add(type);
    return result;
  };
  world.run(5 * MINUTE);
  expect([...doubted]).toEqual([]);
  world.build('v1').set({ saturated: true });
  world.run(2 * MINUTE);
  expect([...doubted]).toEqual(['activity']);
  doubted.clear();
  world.build('v1').crashLoop();
  world.run(MINUTE);
  expect([...doubted], 'a crash needs no second opinion').toEqual([]);
});

describe('a worker with one slot and no heartbeats, in the middle of a long activity', () => {
  function running(queues) {
    const world = from({ queues, pollEveryMs: 0 });
    world.build('v1').set({ saturated: true }).enqueue(50, activities);
    return dispatchFor(world, 30 * SECOND);
  }

  test.each([[[activities]], [bothTypes('orders')]])('is neither green nor red, with %j', (queues) => {
    const world = running(queues)
      .run(5 * MINUTE)
      .stopRollcall()
      .startRollcall()
      .run(5 * MINUTE);
    expect(mark(world, 'v1', 'activity')).toBe('busy unknown');
    expect(world.finding('WorkersSaturated')?.summary).toContain('saturated or dead');
    expect(beyondSaturation(world)).toEqual([]);
  });

  test('is not mistaken for the pod that replaces it and never polls', () => {
    const world = running([activities]).run(2 * MINUTE);
    world.build('v1').scale(0).scale(1).start();
    expect(mark(world.run(3 * MINUTE), 'v1', 'activity')).toBe('no-pollers critical');
  });

  test('is an outage in the end, with no advice to delete a pod that may work', () => {
    const world = running([activities]).run(16 * MINUTE);
    expect(mark(world, 'v1', 'activity')).toBe('no-pollers critical');
    expect(JSON.stringify(world.view.findings)).not.toContain('delete pod');
  });
});

test('the gaps of a rate-limited queue are no stall', () => {
  const world = from({ queues: [activities], pollEveryMs: MINUTE });
  world.temporal.rateLimit = 0.1;
  world.build('v1').enqueue(50, activities);
  for (let round = 0; round < 8; round++) stepwise(dispatchFor(world, 30 * SECOND), 30 * SECOND);
  expect(alarms(world)).toEqual([]);
  expect(healths(world)).toEqual(['healthy']);
});

test('a rate limit is named as what holds a busy queue back', () => {
  const world = from({ queues: [activities] });
  world.temporal.rateLimit = 0.1;
  world.build('v1').set({ saturated: true }).enqueue(50, activities, 0.1);
  expect(world.run(3 * MINUTE).finding('WorkersSaturated')?.evidence[0].text).toContain(
    'limited to 0.1 tasks a second',
  );
});

describe("Go's queue for new sessions, with all of them in use", () => {
  const creation = { name: 'orders__internal_session_creation', type: 'activity' };
  function full(heartbeats) {
    const world = from({ queues: [...bothTypes('orders'), creation] });
    world.build('v1').set({ queues: bothTypes('orders'), heartbeats });
    return world.run(20 * MINUTE);
  }

  test.each([true, false])('is busy (heartbeats: %s)', (heartbeats) => {
    const world = full(heartbeats);
    expect(alarms(world)).toEqual([]);
    expect(world.badge('v1', 'activity', creation.name)).toMatchObject({ state: 'busy', health: 'healthy' });
    world.build('v1').enqueue(2, creation);
    expect(world.run(2 * MINUTE).finding('WorkersSaturated')).toMatchObject({ taskQueue: creation.name });
    expect(beyondSaturation(world)).toEqual([]);
  });

  test('dies with its worker', () => {
    const world = full(true);
    world.build('v1').crashLoop();
    expect(mark(world.look(), 'v1', 'activity', creation.name)).toBe('no-pollers critical');
  });
});

describe('beside tasks that nobody takes', () => {
  /** Its open polls take the first tasks after it has frozen, so its last poll is newer than the oldest task. */
  function frozenUnderTraffic(worker, queue, tellsPartitions) {
    const world = from({ pollEveryMs: 0, ...worker });
    world.temporal.tellsPartitions = tellsPartitions;
    const v1 = world.build('v1').enqueue(5, queue, 1);
    world.run(15 * SECOND);
    v1.set({ frozen: true });
    return stepwise(dispatchFor(world, 30 * SECOND), 15 * SECOND);
  }

  test.each([true, false])('a frozen worker has stalled within a minute of them (partitions: %s)', (told) => {
    const world = frozenUnderTraffic({ heartbeats: true }, {}, told);
    expect(mark(world)).toBe('stalled warning');
    expect(world.finding('BacklogStalled')).toMatchObject({ severity: 'warning' });
    expect(world.view.workersHealthy.status).toBe('Unknown');
    world.views.length = 0;
    expect(healths(world.run(2 * MINUTE), 'workflow')).not.toContain('healthy');
    expect(mark(world)).toBe('no-pollers critical');
  });

  test.each([true, false])('so is one that only runs activities not green (heartbeats: %s)', (heartbeats) => {
    const world = frozenUnderTraffic({ queues: [activities], heartbeats }, activities, false);
    expect([mark(world, 'v1', 'activity'), world.view.health]).toEqual(['busy unknown', 'warning']);
  });

  test('a worker whose polls come back empty is neither green nor blamed', () => {
    const world = from({ pollEveryMs: MINUTE });
    world.build('v1').enqueue(5);
    stepwise(world, 2 * MINUTE).views.length = 0;
    expect(healths(stepwise(world, 3 * MINUTE), 'workflow')).toEqual(['unknown']);
    expect(alarms(world)).toEqual([]);
  });

  test('nor is it green because a draining version polls the same queue', () => {
    const world = withDraining();
    world.build('v2').enqueue(5);
    stepwise(world, 2 * MINUTE);
    expect([mark(world, 'v2'), mark(world, 'v1')]).toEqual(['polling unknown', 'polling healthy']);
  });

  test('an idle version is not blamed for the backlog that it shares with a dead ramp', () => {
    const world = withCandidate({}, settled({ pollEveryMs: MINUTE }));
    world.resource.strategy = 'Manual';
    world.temporal.ramp('v2', 50);
    world.build('v2').set({ frozen: true }).enqueue(3);
    world.build('v1').enqueue(3);
    stepwise(world, 80 * SECOND).views.length = 0;
    const states = stepwise(world, 3 * MINUTE).views.map(({ versions }) => versions[1].taskQueues[0].health);
    expect(new Set(states)).toEqual(new Set(['healthy']));
  });

  test.each([
    [[], 'busy warning'],
    [['WorkersSaturated'], 'busy healthy'],
  ])('full slots that never free up, with %j ignored, are %s', (ignoreRules, expected) => {
    const world = settled({ heartbeats: true }, new World({ ignoreRules }));
    world.build('v1').set({ saturated: true }).enqueue(7, activities);
    expect(mark(world.run(3 * MINUTE), 'v1', 'activity')).toBe(expected);
  });
});

describe('a Nexus queue', () => {
  const serving = () => from({ queues: [...bothTypes('orders'), nexus] });
  function call(world, dispatchRate = 0) {
    world.temporal.waiting = [{ buildId: 'v1', queue: nexus, count: 0, sinceAt: world.now, dispatchRate, addRate: 1 }];
    return world;
  }

  test('whose poller has stopped stalls, and is critical, once calls arrive', () => {
    const world = serving();
    world.build('v1').set({ queues: bothTypes('orders') });
    expect(mark(stepwise(call(world), 45 * SECOND), 'v1', 'nexus')).toBe('stalled warning');
    expect(world.finding('BacklogStalled')?.impact).toContain('Nexus calls arrive');
    expect(world.run(2 * MINUTE).finding('NoActivePollers')).toMatchObject({
      severity: 'critical',
      impact: expect.stringContaining('Nexus calls arrive'),
    });
  });

  test('that is shared with a ramp blames only the version that the calls go to', () => {
    const world = withCandidate({ queues: [nexus] }, settled({ queues: [nexus], pollEveryMs: MINUTE }));
    world.resource.strategy = 'Manual';
    world.temporal.ramp('v2', 50);
    world.build('v2').set({ frozen: true });
    call(world).temporal.waiting[0].buildId = 'v2';
    expect(mark(stepwise(world, 45 * SECOND), 'v2', 'nexus')).toBe('stalled warning');
    expect(alarms(stepwise(world, 2 * MINUTE)).join()).not.toContain('v1');
  });

  test('at zero under KEDA is critical from the first calls until minutes after the last', () => {
    const world = asleep(serving());
    expect(mark(world, 'v1', 'nexus')).toBe('idle idle');
    expect(mark(stepwise(call(world), 30 * SECOND), 'v1', 'nexus')).toBe('no-pollers critical');
    world.temporal.waiting = [];
    expect(mark(world.run(2 * MINUTE), 'v1', 'nexus')).toBe('no-pollers critical');
    expect(mark(world.run(4 * MINUTE), 'v1', 'nexus')).toBe('idle idle');
  });

  test('is quiet when it goes to rest just after answering calls', () => {
    const world = call(serving(), 1).run(MINUTE);
    world.build('v1').autoscale().scale(0, 'keda');
    // The two rates do not fall to zero at the same moment.
    call(world.run(25 * SECOND)).run().temporal.waiting = [];
    expect(alarms(world.run(3 * MINUTE))).toEqual([]);
  });
});
