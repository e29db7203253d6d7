import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { alarms, asleep, withDraining } from '../testing/stories';
import { settled } from '../testing/world';

describe('sunset delays of zero', () => {
  test.each([
    ['scaled to zero', (build) => build.scale(0)],
    ['deleted', (build) => build.deleteDeployment()],
  ])('a version is %s before a reading says that it has drained', (_, remove) => {
    const world = withDraining();
    remove(world.build('v1'));
    world.run(SECOND);
    expect(world.version('v1').phase).toBe('draining');
    world.temporal.drain('v1');
    expect(alarms(world.run(MINUTE))).toEqual([]);
  });
});

describe('a namespace that is deleted', () => {
  function finish(world) {
    Object.assign(world, { statusFrozen: true }).resource.deletingAt = world.now;
    world.build('v1').deleteDeployment();
    world.run().deleted = true;
    return alarms(world.run(MINUTE));
  }

  test('loses its pods first, and the rest much later', () => {
    const world = Object.assign(settled(), { statusFrozen: true });
    const build = world.build('v1');
    build.pod.terminating = true;
    build.exit(0, 'Completed');
    world.run(20 * SECOND);
    build.pods = [];
    expect(world.run(5 * MINUTE).badge()).toMatchObject({
      health: 'unknown',
      reason: expect.stringContaining('none replaces them'),
    });
    expect(finish(world)).toEqual([]);
  });

  test('loses a Deployment before its WorkerDeployment', () => {
    const world = settled();
    world.build('v1').deleteDeployment();
    expect(finish(world.run(SECOND))).toEqual([]);
  });

  test('loses the autoscaler of a version at rest before its WorkerDeployment', () => {
    const world = asleep();
    world.build('v1').scaler = null;
    expect(finish(world.run(SECOND))).toEqual([]);
  });
});

describe('workers that are gone are an outage', () => {
  test('as soon as a task waits', () => {
    const world = settled();
    world.build('v1').pods = [];
    world.run(MINUTE).build('v1').enqueue(1);
    expect(world.run(15 * SECOND).finding('NoActivePollers')).toMatchObject({ severity: 'critical' });
  });

  test('as soon as Nexus calls go unanswered', () => {
    const queue = { name: 'orders', type: 'nexus' };
    const world = settled({ queues: [queue] });
    world.build('v1').pods = [];
    const calls = { buildId: 'v1', queue, count: 0, sinceAt: world.now, dispatchRate: 0, addRate: 1 };
    world.run(MINUTE).temporal.waiting = [calls];
    expect(world.run(30 * SECOND).finding('NoActivePollers')).toMatchObject({ severity: 'critical' });
  });

  test.each([
    ['no pod comes for ten minutes', 11 * MINUTE, (build) => build.pods.pop()],
    ['its Deployment stays away', 30 * SECOND, (build) => build.deleteDeployment()],
  ])('when %s', (_, ms, remove) => {
    const world = settled();
    remove(world.build('v1'));
    expect(world.run().run(ms).finding('NoActivePollers')).toMatchObject({ severity: 'critical' });
  });
});
