import { describe, expect, test } from 'vitest';
import { matchesAny } from '../format/text';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { alarms, asleep, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

const mark = (world, ...which) => `${world.badge(...which)?.state} ${world.badge(...which)?.health}`;
const pollers = (world) => world.badge().pollers.map(({ state }) => state);
const changed = (world, change, ms = 0) => {
  change(world.build('v1'), world);
  return ms > 0 ? world.run(ms) : world.look();
};
const justPolled = (world = settled()) => changed(world, (v1) => v1.set({ pollEveryMs: 0 }), 15 * SECOND);

describe('the badge table', () => {
  const saturated = (heartbeats) => changed(settled(), (v1) => v1.set({ saturated: true, heartbeats }), 2 * MINUTE);
  const down = (ms) => changed(settled(), (_, world) => Object.assign(world, { temporalDown: true }), ms);
  const frozen = (ms) => changed(justPolled(), (v1) => v1.set({ frozen: true }), ms);
  const replaced = (ms) => changed(settled(), (v1) => v1.scale(0).scale(1), ms);

  test.each([
    ['a deprecated version', withDrained, 'retired idle'],
    ['an ignored queue', () => settled({}, new World({ ignoreTaskQueues: ['ord*'] })), 'retired idle'],
    ['a reading under three intervals old', () => down(40 * SECOND), 'polling healthy'],
    ['an older reading', () => down(50 * SECOND), 'unknown unknown'],
    ['a poll 85 s ago', () => frozen(85 * SECOND), 'polling healthy'],
    ['silence that one reading shows', () => settled().restartTemporal(5 * SECOND), 'unknown unknown'],
    ['silence that readings 10 s apart show', () => frozen(2 * MINUTE), 'no-pollers critical'],
    ['zero under a Ready scaler', asleep, 'idle idle'],
    ['zero with a young backlog', () => changed(asleep(), (v1) => v1.enqueue(1), 130 * SECOND), 'idle idle'],
    ['zero with an old backlog', () => changed(asleep(), (v1) => v1.enqueue(1), 155 * SECOND), 'no-pollers critical'],
    [
      'zero under a paused scaler',
      () => changed(asleep(), (v1) => v1.autoscale({ paused: true })),
      'no-pollers critical',
    ],
    ['zero under a minimum of 1', () => changed(asleep(), (v1) => v1.autoscale({ min: 1 })), 'no-pollers critical'],
    [
      'zero, just after its scaler failed',
      () => changed(asleep(), (v1) => v1.scalerError('x'), MINUTE),
      'unknown unknown',
    ],
    [
      'zero, a hold time later',
      () => changed(asleep(), (v1) => v1.scalerError('x'), 70 * SECOND),
      'no-pollers critical',
    ],
    [
      'zero, its scaler unseen',
      () => changed(asleep(), (_, w) => Object.assign(w.coverage, { hpas: 'failed' }), MINUTE),
      'unknown unknown',
    ],
    ['none wanted, at once', () => changed(settled(), (v1) => v1.scale(0)), 'no-pollers critical'],
    ['failing pods, at once', () => changed(settled(), (v1) => v1.crashLoop()), 'no-pollers critical'],
    ['a new pod', () => replaced(115 * SECOND), 'starting unknown'],
    ['a new pod, past the grace', () => replaced(130 * SECOND), 'no-pollers critical'],
    [
      'replicas rose from zero',
      () => changed(asleep(), (v1) => Object.assign(v1.workload, { wanted: 1 }), MINUTE),
      'starting unknown',
    ],
    [
      'a new pod in an outage',
      () => changed(frozen(2 * MINUTE), (v1) => v1.scale(0).scale(1), 5 * SECOND),
      'no-pollers critical',
    ],
    [
      'one new pod after another',
      () => changed(replaced(100 * SECOND), (v1) => v1.scale(0).scale(1), 30 * SECOND),
      'no-pollers critical',
    ],
  ])('%s', (_, make, expected) => {
    expect(mark(make())).toBe(expected);
  });

  test('busy is healthy with a heartbeat, and unknown without', () => {
    expect(mark(saturated(true), 'v1', 'activity')).toBe('busy healthy');
    expect(mark(saturated(false), 'v1', 'activity')).toBe('busy unknown');
  });

  test('the heartbeat of a stopped container does not make a queue busy', () => {
    expect(
      mark(
        changed(saturated(true), (v1) => v1.crashLoop()),
        'v1',
        'activity',
      ),
    ).toBe('no-pollers critical');
  });

  test('a heartbeat with free slots shows that an unpolled activity queue is not busy', () => {
    const queues = [{ name: 'orders', type: 'workflow' }];
    const world = changed(settled({ heartbeats: true }), (v1) => v1.set({ queues }), 2 * MINUTE);
    expect(mark(world, 'v1', 'activity')).toBe('no-pollers warning');
  });

  test('a queue that has had a task stays critical when the task expires', () => {
    const world = settled({ queues: bothTypes('orders', 'refunds') });
    changed(world, (v1) => v1.set({ queues: bothTypes('refunds') }).enqueue(1, { name: 'orders' }), 3 * MINUTE);
    world.temporal.waiting = [];
    expect(mark(world.run(MINUTE))).toBe('no-pollers critical');
  });

  test('a pending version at zero waits for the confirmation', () => {
    const world = withCandidate();
    world.build('v2').scale(0);
    expect(mark(world.look(), 'v2')).toMatch(/unknown$/);
    expect(mark(world.run(2 * MINUTE), 'v2')).toBe('no-pollers warning');
  });

  test('what is not measured is null', () => {
    expect(down(MINUTE).badge()).toMatchObject({ livePollers: null, backlog: null, readAt: null });
    expect(settled().badge()).toMatchObject({ livePollers: 1, backlog: { count: 0, ageSeconds: 0 } });
  });
});

describe('ghosts', () => {
  test("a crashed version is red without a new reading, while the other's poller on the same queue stays green", () => {
    const world = withDraining();
    world.build('v2').crashLoop();
    world.lookAtKubernetes();
    expect([mark(world, 'v2'), mark(world, 'v1')]).toEqual(['no-pollers critical', 'polling healthy']);
    expect(world.badge('v2').pollers).toMatchObject([{ state: 'ghost', pod: 'orders-v2-1' }]);
    expect(world.view.workersHealthy).toMatchObject({ status: 'False', reason: 'NoActivePollers' });
  });

  test.each([
    ['its pod is gone', (v1) => v1.pods.pop(), 'ghost'],
    ['its container stopped', (v1) => v1.exit(0), 'ghost'],
    ['its container restarted unseen, and has not polled', (v1) => v1.exit().start().set({ frozen: true }), 'ghost'],
    ['its pod was evicted', (v1) => Object.assign(v1.pod, { phase: 'Failed' }), 'ghost'],
    ['a sidecar stopped', (v1) => v1.exit(1, 'Error', v1.container('proxy')), 'live'],
    [
      'its pod is missing from a failed watch',
      (v1, w) => [v1.pods.pop(), Object.assign(w.coverage, { pods: 'failed' })],
      'live',
    ],
  ])('%s', (_, change, state) => {
    expect(pollers(changed(settled(), change))).toEqual([state]);
  });

  test.each([
    ['1@orders-v1-1@', 'ghost'],
    ['1@orders-v1-1.workers.shop.svc', 'ghost'],
    ['worker/orders-v1-1/7', 'ghost'],
    ['1@orders-v1-10', 'live'],
    ['orders-worker', 'live'],
  ])('identity %s is %s once pod orders-v1-1 is gone', (identity, state) => {
    expect(pollers(changed(settled({ identity }), (v1) => v1.pods.pop()))).toEqual([state]);
  });

  test('it stays a ghost through a restart of Rollcall', () => {
    const world = changed(settled(), (v1) => v1.pods.pop());
    expect(pollers(world.stopRollcall().run().startRollcall())).toEqual(['ghost']);
  });

  test("it revives with a poll later than its container's new start", () => {
    const world = changed(settled(), (v1) => v1.crashLoop(), 10 * SECOND);
    expect(mark(changed(world, (v1) => v1.start(), 5 * SECOND))).toBe('polling healthy');
  });

  test('it revives when its timestamp advances between two readings after the stop', () => {
    const world = changed(settled(), (v1) => v1.set({ elsewhere: true, identity: '1@orders-v1-1' }).pods.pop());
    expect(pollers(world)).toEqual(['ghost']);
    expect(pollers(world.run(40 * SECOND))).toEqual(['live']);
  });

  test('a last poll that we read only after the stop does not revive it', () => {
    const world = settled({ pollEveryMs: 0 }).run();
    expect(pollers(changed(world, (v1) => v1.crashLoop(), 30 * SECOND))).toEqual(['ghost']);
  });
});

describe.each([-10 * MINUTE, 10 * MINUTE])("Temporal's clock is off by %i ms", (skewMs) => {
  const skewed = () => {
    const world = new World();
    world.temporal.skewMs = skewMs;
    world.deploy('v1', { pollEveryMs: MINUTE }).start();
    world.run().temporal.promote('v1');
    return world.run(3 * MINUTE);
  };

  test('a live worker is live, also after a restart of either side', () => {
    const world = skewed();
    world
      .stopRollcall()
      .skip(HOUR)
      .startRollcall()
      .run(2 * MINUTE)
      .restartTemporal(10 * SECOND)
      .run(2 * MINUTE);
    expect(alarms(world)).toEqual([]);
    expect(mark(world)).toBe('polling healthy');
  });

  test('a frozen worker is found in time', () => {
    expect(mark(changed(skewed(), (v1) => v1.set({ frozen: true }), 2 * MINUTE))).toBe('no-pollers critical');
  });

  test('a container that restarts and does not poll leaves a ghost', () => {
    const world = changed(skewed(), (v1) => v1.exit().set({ frozen: true }), 10 * SECOND);
    expect(pollers(changed(world, (v1) => v1.start(), 5 * SECOND))).toEqual(['ghost']);
  });
});

describe('queue names', () => {
  const names = (world) => world.version('v2').taskQueues.map(({ name, type, borrowed }) => [name, type, borrowed]);

  test("an unregistered version borrows the current version's and its triggers', until it has its own", () => {
    const world = settled();
    const triggers = [{ taskQueue: 'mail', queueTypes: ['activity'], buildId: 'v2' }];
    const v2 = world.deploy('v2', { queues: [{ name: 'stock', type: 'nexus' }] }).autoscale({ triggers });
    expect(names(world.run())).toEqual([
      ['mail', 'activity', true],
      ['orders', 'workflow', true],
      ['orders', 'activity', true],
    ]);
    v2.start();
    expect(names(world.run())).toEqual([['stock', 'nexus', false]]);
  });

  test.each([
    ['orders', 'orders', true],
    ['orders', 'orders-eu', false],
    ['*-sticky-*', 'a-sticky-1', true],
    ['a.b', 'axb', false],
    ['(a|b)[', '(a|b)[', true],
  ])('the pattern %s on %s: %s', (pattern, name, ignored) => {
    expect(matchesAny(name, [pattern])).toBe(ignored);
  });

  test('an ignored queue may die', () => {
    const world = settled({ queues: bothTypes('orders', 'old') }, new World({ ignoreTaskQueues: ['old'] }));
    expect(alarms(changed(world, (v1) => v1.set({ queues: bothTypes('orders') }), 3 * MINUTE))).toEqual([]);
    expect(world.view.health).toBe('healthy');
  });
});

describe('with an incomplete reading', () => {
  function doctored(world, change) {
    const { judge } = world;
    world.judge = (observation, ...rest) =>
      judge(
        {
          ...observation,
          temporal: observation.temporal && { ...observation.temporal, ...change(observation.temporal) },
        },
        ...rest,
      );
    return world;
  }

  test('a heartbeat that tells nothing of slots leaves it saturated or dead', () => {
    const world = doctored(settled({ heartbeats: true }), ({ heartbeats }) => ({
      heartbeats: heartbeats && { ...heartbeats, workers: heartbeats.workers.map((each) => ({ ...each, slots: [] })) },
    }));
    world.build('v1').set({ saturated: true });
    expect(world.run(3 * MINUTE).badge('v1', 'activity')).toMatchObject({ state: 'busy', health: 'unknown' });
  });

  test("a dead queue with a backlog is critical though the version's share is not measured", () => {
    const world = doctored(settled({ heartbeats: true }), () => ({ backlogs: [] }));
    world
      .build('v1')
      .set({ queues: [{ name: 'orders', type: 'workflow' }] })
      .enqueue(500, { type: 'activity' });
    expect(world.run(5 * MINUTE).badge('v1', 'activity')).toMatchObject({
      state: 'no-pollers',
      health: 'critical',
      backlog: null,
    });
  });
});

test("a ghost keeps its SDK, but not its last heartbeat's slots", () => {
  const world = settled({ heartbeats: true }).run(MINUTE);
  world.build('v1').crashLoop();
  expect(world.run().badge('v1', 'activity').pollers).toMatchObject([
    { state: 'ghost', sdk: 'typescript 1.28', slots: null },
  ]);
});
