import { describe, expect, it } from 'vitest';
import { assess } from '../assess';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { asleep, drill, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { recentTransitions } from './transitions';

/** Each distinct transition from now on, in order. With `keptMs`, one is forgotten as Kubernetes forgets an Event. */
function listen(world, keptMs = Infinity) {
  const heard = [];
  world.judge = (...args) => {
    const assessment = assess(...args);
    for (const transition of recentTransitions(assessment)) {
      const isKnown = heard.some(({ key, heardAt }) => key === transition.key && world.now - heardAt < keptMs);
      if (!isKnown) heard.push({ ...transition, heardAt: world.now });
    }
    return assessment;
  };
  return Object.assign(() => heard.map(({ type, reason, buildId }) => `${type} ${reason} ${buildId}`), { heard });
}

const lost = 'Warning NoActivePollers v1';
const back = 'Normal PollersHealthy v1';

function crash(world, id = 'v1') {
  world.build(id).crashLoop();
  world.run(30 * SECOND);
}

function recover(world) {
  world.build('v1').start();
  world.run(30 * SECOND);
}

describe('no transition', () => {
  it('in the first sight of a deployment, or in its rollout', () => {
    const world = new World();
    const told = listen(world);
    for (const step of drill(settled({}, world), 'status first')) step();
    expect(world.version('v2').phase).toBe('current');
    expect(told()).toEqual([]);
  });

  it('from healthy through unknown to healthy, or to rest', () => {
    const world = settled();
    const told = listen(world);
    asleep(world.restartTemporal(2 * MINUTE).run(MINUTE));
    expect(world.views.map(({ workersHealthy }) => workersHealthy.status)).toContain('Unknown');
    expect(told()).toEqual([]);
  });

  it('when a deployment in an outage is deleted', () => {
    const world = settled();
    crash(world);
    world.deleted = true;
    const told = listen(world);
    world.run(MINUTE);
    expect(told()).toEqual([]);
  });
});

describe('pollers', () => {
  it('are lost and regained once each time, though the finding keeps its ID', () => {
    const world = settled();
    const told = listen(world);
    for (const step of [crash, recover, crash, recover]) step(world);
    world.run(6 * MINUTE);
    expect(told()).toEqual([lost, back, lost, back]);
  });

  it.each([
    ['a restart of Rollcall', (world) => world.stopRollcall().skip(MINUTE).startRollcall()],
    ['a restart of Temporal', (world) => world.restartTemporal(2 * MINUTE)],
    [
      'a restart after the Event has expired',
      (world) =>
        world
          .skip(2 * HOUR)
          .stopRollcall()
          .startRollcall(),
    ],
  ])('are not announced again after %s', (_, interrupt) => {
    const world = settled();
    const told = listen(world, HOUR);
    crash(world);
    interrupt(world).run(MINUTE);
    expect(told()).toEqual([lost]);
    recover(world);
    interrupt(world).run(MINUTE);
    expect(told()).toEqual([lost, back]);
  });

  it('that came back while Rollcall was stopped are announced when it sees them', () => {
    const world = settled();
    const told = listen(world);
    crash(world);
    recover(world.stopRollcall());
    world.skip(HOUR).startRollcall().run(MINUTE);
    expect(told()).toEqual([lost, back]);
  });

  it('are lost for each queue, and healthy only when every queue is', () => {
    const world = settled({ queues: bothTypes('orders', 'refunds') });
    const told = listen(world);
    crash(world);
    world.build('v1').set({ queues: bothTypes('orders') });
    recover(world);
    expect(told()).toEqual([lost, lost]);
    world.build('v1').set({ queues: bothTypes('orders', 'refunds') });
    world.run(MINUTE);
    expect(told()).toEqual([lost, lost, back]);
  });

  it('are healthy after a rollback, once the dead version is retired', () => {
    const world = withDraining();
    const told = listen(world);
    crash(world, 'v2');
    world.deploy('v1');
    world.temporal.promote('v1');
    world.run(MINUTE).temporal.drain('v2');
    world.run(MINUTE);
    expect(told()).toEqual(['Warning NoActivePollers v2', back]);
  });
});

describe('a gate', () => {
  it.each(['Failed', 'Canceled', 'Terminated', 'TimedOut'])('that is %s is announced once, by ID', (status) => {
    const world = withCandidate();
    const told = listen(world);
    world.build('v2').gate({ status, failure: 'no stock' });
    world.run(MINUTE).stopRollcall().startRollcall().run(MINUTE);
    expect(told()).toEqual(['Warning GateFailed v2']);
    expect(told.heard[0].text).toContain('test-shop/orders:v2-orders');
    expect(told.heard[0].text).not.toContain('no stock');
  });

  it('is announced again when another run fails, and not while it runs', () => {
    const world = withCandidate();
    const told = listen(world);
    world.build('v2').gate({ status: 'Failed' });
    world.run(MINUTE).build('v2').gate({ status: 'Running', runId: 'second', closedAt: null });
    world.run(MINUTE);
    expect(told()).toHaveLength(1);
    world.build('v2').gate({ status: 'Failed' });
    world.run(MINUTE);
    expect(told()).toHaveLength(2);
  });
});
