import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { cutActivity } from '../testing/sleep';
import { alarms } from '../testing/stories';
import { settled } from '../testing/world';

const rows = (world, kind) => world.timeline().filter((event) => event.kind === kind);

describe('a version that sleeps and wakes', () => {
  const rule = 'ScaledDownMidTask';
  function rounds(count, options, world = settled()) {
    for (let round = 0; round < count; round++) cutActivity(world, options);
    return world;
  }

  test.each([
    ['times out on its heartbeat', { failsAfterMs: 30 * SECOND, timeoutMs: 30 * SECOND }, {}],
    ['times out, under worker heartbeats', { failsAfterMs: 30 * SECOND, timeoutMs: 30 * SECOND }, { heartbeats: true }],
    ['is failed by the worker as it stops', { failsAfterMs: -SECOND }, {}],
    ['has only a timeout of an hour', { failsAfterMs: 59 * MINUTE, timeoutMs: HOUR }, {}],
  ])('is named at the second loss of an activity that %s', (_, options, worker) => {
    const world = rounds(1, options, settled(worker));
    expect(alarms(world)).toEqual([]);
    const { id, impact } = rounds(1, options, world).finding(rule);
    expect(impact).toContain('render has reached attempt 3');
    world.views.length = 0;
    for (const { findings } of rounds(8, options, world).views) expect(findings.map((each) => each.id)).toEqual([id]);
    expect(rows(world, 'finding-opened')).toHaveLength(1);
  });

  test('is named when other work wakes it before the lost attempt times out', () => {
    const world = settled();
    const v1 = world.build('v1').autoscale();
    for (const attempt of [2, 3, 4]) {
      const aliveAt = world.now;
      v1.scale(0, 'keda');
      world.run(20 * SECOND);
      v1.scale(1, 'keda').start();
      world.run(MINUTE);
      world.temporal.retried.set('v1', [
        { workflowId: 'a', runId: 'r', activityType: 'render', attempt, aliveAt, failedAt: world.now },
      ]);
      world.run(MINUTE);
    }
    expect(world.finding(rule)).toBeDefined();
  });

  test('is named though many harmless scale-downs lie between the losses', () => {
    const world = rounds(1, {});
    world.temporal.retried.delete('v1');
    for (let round = 0; round < 8; round++) {
      world.build('v1').scale(0, 'keda');
      world.run().skip(11 * MINUTE);
      world.build('v1').scale(1, 'keda').start();
      world.run();
    }
    expect(rounds(1, {}, world.skip(11 * MINUTE)).finding(rule)).toBeDefined();
  });

  test('is quiet when its activity waits by failing after each wake', () => {
    const world = settled();
    const v1 = world.build('v1').autoscale();
    for (let attempt = 2; attempt < 8; attempt++) {
      v1.scale(0, 'keda');
      world.run(MINUTE);
      // Temporal's clock is a little behind, so the failure seems to precede the wake.
      const at = world.now - 2 * SECOND;
      world.temporal.retried.set('v1', [
        { workflowId: 'a', runId: 'r', activityType: 'await', attempt, aliveAt: at, failedAt: at },
      ]);
      v1.scale(1, 'keda').start();
      world.look().run(MINUTE);
    }
    expect(alarms(world)).toEqual([]);
  });

  test('is quiet when it woke, and an activity failed, while Rollcall was stopped', () => {
    const world = settled();
    const v1 = world.build('v1').autoscale();
    for (const attempt of [2, 3]) {
      v1.scale(0, 'keda');
      world.run().stopRollcall().run(MINUTE);
      v1.scale(1, 'keda').start();
      const at = world.run(MINUTE).now;
      world.temporal.retried.set('v1', [
        { workflowId: 'a', runId: 'r', activityType: 'charge', attempt, aliveAt: at, failedAt: at },
      ]);
      world.run(MINUTE).startRollcall().run();
    }
    expect(alarms(world)).toEqual([]);
  });

  test('is quiet after finished work, and is then seldom looked at', () => {
    const world = settled();
    const looks = new Set();
    const { judge } = world;
    world.judge = (seen, ...rest) => {
      for (const { readAt } of seen.temporal.retries ?? []) looks.add(readAt);
      return judge(seen, ...rest);
    };
    const v1 = world.build('v1').autoscale();
    for (let round = 0; round < 14; round++) {
      v1.scale(0, 'keda');
      world.run(30 * SECOND);
      v1.scale(1, 'keda').start();
      world.run(30 * SECOND);
    }
    expect([alarms(world), looks.size]).toEqual([[], 4]);
    expect(rounds(12, {}, world).finding(rule)).toBeDefined();
  });

  test.each([
    ['a longer cooldown', (world) => world.build('v1').autoscale({ cooldownMs: HOUR })],
    ['a pause of scaling in', (world) => world.build('v1').autoscale({ paused: true, pausedOnly: 'in' })],
    ['a quarter of an hour without a loss', (world) => world.skip(15 * MINUTE)],
  ])('is cleared by %s', (_, mend) => {
    const world = rounds(2, {});
    expect(world.finding(rule)).toBeDefined();
    mend(world);
    expect(world.run().finding(rule)).toBeUndefined();
  });
});
