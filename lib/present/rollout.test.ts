import { describe, expect, test } from 'vitest';
import { HOUR, iso, MINUTE, SECOND } from '../format/time';
import { bothTypes } from '../testing/objects';
import { asleep, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { summarise } from './summary';

const ladder = ({ view }) => view.ladder.map(({ state, label }) => `${state}: ${label}`);

describe('what happens next', () => {
  test('each step can be told with the name of its build', () => {
    const world = settled();
    const next = () => world.run().view.rollout.next.ofTarget.text;
    world.resource.gateWorkflowType = 'Smoke';
    const v2 = world.deploy('v2');
    expect(next()).toBe('Next, build v2’s workers register with Temporal');
    v2.start().gate();
    expect(next()).toBe('Next, build v2’s gate must pass');
    v2.gate({ status: 'Failed' });
    expect(next()).toBe('The rollout of v2 needs a new build');
    v2.gate({ status: 'Completed' });
    expect(next()).toBe('Build v2 ramps to 10%');
    world.temporal.ramp('v2', 50);
    expect(next()).toBe('Build v2 becomes current');
  });

  test('a target whose pods crash is not about to register', () => {
    const world = settled();
    world.deploy('v2').start().crashLoop();
    expect(world.run().view.rollout.next.ofTarget.text).toBe('Build v2 cannot go on while its pods crash');
    world.deploy('v3').wait('ImagePullBackOff');
    expect(world.run().view.rollout.next.ofTarget.text).toBe('Build v3 cannot go on until its pods start');
  });

  test('registering, the gate, each step and the promotion', () => {
    const world = settled();
    const next = () => [world.run().view.rollout.state, world.view.rollout.next.label, world.view.rollout.next.dueAt];
    world.resource.gateWorkflowType = 'Smoke';
    const v2 = world.deploy('v2');
    expect(next()).toEqual(['registering', 'Workers register', null]);
    v2.start().gate();
    expect(next()).toEqual(['gate', 'Gate must pass', null]);
    const passedAt = world.now;
    v2.gate({ status: 'Completed' });
    expect(next()).toEqual(['waiting', '10%', iso(passedAt)]);

    const rampedAt = world.now;
    world.temporal.ramp('v2', 10);
    expect(next()).toEqual(['ramping', '50%', iso(rampedAt + 30 * SECOND)]);
    expect(world.view.versions.map(({ trafficPercentage }) => trafficPercentage)).toEqual([10, 90]);
    expect(world.view.upcoming).toEqual([
      { buildId: 'v2', phase: 'ramping', percentage: 50, at: iso(rampedAt + 30 * SECOND) },
      { buildId: 'v2', phase: 'current', percentage: null, at: iso(rampedAt + MINUTE) },
      { buildId: 'v1', phase: 'draining', percentage: null, at: iso(rampedAt + MINUTE) },
    ]);
    expect(ladder(world)).toEqual([
      'done: Workers registered',
      'done: Gate Smoke passed',
      'active: Ramp 10% for 30 s',
      'upcoming: Ramp 50% for 30 s',
      'upcoming: Current',
      'upcoming: v1 drains, scales down, is pruned',
    ]);
    world.temporal.ramp('v2', 50);
    expect(next()).toEqual(['ramping', 'Current', iso(world.temporal.routing.rampChangedAt + 30 * SECOND)]);
  });

  test('a failed gate needs a new build', () => {
    const world = withCandidate();
    world.build('v2').gate({ status: 'Failed', failure: 'no stock' });
    expect(world.run().view).toMatchObject({ rollout: { state: 'gate-failed', next: { dueAt: null } }, upcoming: [] });
    expect(world.view.ladder[1]).toMatchObject({ state: 'failed', note: 'no stock', url: expect.any(String) });
  });

  test('the two sunset delays add', () => {
    expect(withDraining().view.rollout.next.label).toBe('v1 draining, 3 pinned');
    const world = withDrained();
    const { drainedAt } = world.temporal.summary('v1');
    world.resource.deleteDelayMs = 2 * HOUR;
    expect(world.run().view.rollout.next).toMatchObject({ label: 'v1 scales down', dueAt: iso(drainedAt + HOUR) });
    expect(world.view.upcoming).toMatchObject([{ phase: 'pruned', at: iso(drainedAt + 3 * HOUR) }]);
    world.build('v1').scale(0);
    expect(world.run().view.rollout.next).toMatchObject({ label: 'v1 is pruned', dueAt: iso(drainedAt + 3 * HOUR) });
  });

  test('a first version takes no steps', () => {
    const world = new World();
    world.deploy('v1').start();
    expect(ladder(world.run())).toEqual(['done: Workers registered', 'upcoming: Current']);
  });

  test('a build that became current within the hour skips its steps and gate, and the newer one then drains', () => {
    const world = withDraining();
    world.deploy('v3').start();
    world.run().temporal.promote('v3');
    world.run().deploy('v2');
    world.resource.gateWorkflowType = 'Smoke';
    expect(ladder(world.run()).slice(1, 3)).toEqual(['skipped: Gate Smoke', 'upcoming: Current']);
    world.temporal.promote('v2');
    expect(ladder(world.run()).at(-1)).toBe('active: v3 drains, scales down, is pruned');
    world.deploy('v1');
    expect(world.run().view.ladder.filter(({ label }) => label.startsWith('Ramp'))).toHaveLength(2);
  });

  test('at rest', () => {
    expect(settled().view.rollout).toMatchObject({ state: 'complete', next: null });
    expect(asleep().view.verdict).toBe('v1 is current. It rests at zero until a task arrives.');
  });
});

test('changes from the previous version name secrets but never hold them, and outlive that version', () => {
  const world = settled();
  world.build('v1').workload.containers[0].env = [
    { name: 'TOKEN', hash: 'h1' },
    { name: 'constructor', hash: 'h2' },
  ];
  const v2 = world.deploy('v2', { queues: [...bothTypes('orders'), { name: 'mail', type: 'activity' }] }).start();
  Object.assign(v2.workload.containers[0], {
    env: [
      { name: 'TOKEN', hash: 'h3' },
      { name: '__proto__', hash: 'h4' },
    ],
    resources: [{ name: 'limits.memory', value: '64Mi' }],
  });
  world.run().temporal.promote('v2');
  world.run().build('v1').deleteDeployment();
  const { from, items } = world.run().version('v2').changes;
  expect(from).toBe('v1');
  expect(items.map(({ area, name, change, from, to }) => [area, name, change, from, to])).toEqual([
    ['image', 'image', 'changed', 'shop/orders:v1', 'shop/orders:v2'],
    ['resources', 'limits.memory', 'changed', '256Mi', '64Mi'],
    ['env', 'TOKEN', 'changed', null, null],
    ['env', '__proto__', 'added', null, null],
    ['env', 'constructor', 'removed', null, null],
    ['queues', 'mail (activity)', 'added', null, null],
  ]);
});

test("a fleet row shows each queue at its worst, but not a starting target's", () => {
  const world = withDraining();
  world.deploy('v3');
  expect(summarise(world.run().view).queues).toEqual([{ name: 'orders', state: 'polling', health: 'healthy' }]);
  world.build('v1').crashLoop();
  expect(summarise(world.run().view).queues).toEqual([{ name: 'orders', state: 'no-pollers', health: 'critical' }]);
});
