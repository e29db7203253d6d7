import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { command } from '../testing/command';
import { bothTypes } from '../testing/objects';
import { alarms, withCandidate } from '../testing/stories';
import { settled } from '../testing/world';

const uuid = (text) => `0f8fad5b-d9cb-469f-a165-${Buffer.from(text).toString('hex').slice(-12).padStart(12, '0')}`;
const names = {
  'the pod': (pod) => `files-${pod}`,
  'the pod, with underscores': (pod) => `files_${pod.replaceAll('-', '_')}`,
  "Go's session": (pod, restarts) => `${uuid(pod + restarts)}@${pod}`,
  'a bare UUID': (pod, restarts) => uuid(pod + restarts),
};
const shown = (world, id = 'v1') => [...new Set(world.version(id).taskQueues.map(({ name }) => name))];
const read = (world) => world.observe().temporal.queues.map(({ name }) => name);

function replacePod(world) {
  const v1 = world.build('v1').addPod().start();
  world.run();
  v1.pods.shift();
  return world.run(20 * SECOND);
}

describe.each(Object.entries(names))('a queue named after %s', (_, ownQueue) => {
  const first = ownQueue('orders-v1-1', 0);

  test('is quiet once its pod has gone, and is then forgotten', () => {
    const world = replacePod(settled({ ownQueue }));
    expect(world.badge('v1', 'activity', first)).toMatchObject({ state: 'retired', health: 'idle' });
    expect(read(world)).toContain(first);
    world
      .run(11 * MINUTE)
      .stopRollcall()
      .startRollcall()
      .run();
    expect(alarms(world)).toEqual([]);
    expect(world.view.health).toBe('healthy');
    expect(shown(world).sort()).toEqual(['orders', ownQueue('orders-v1-2', 0)].sort());
    expect(read(world)).not.toContain(first);
  });

  test('is quiet though its dispatch rate outlives a pod that Temporal no longer lists', () => {
    const world = settled({ ownQueue, pollEveryMs: 0 });
    const v1 = world.build('v1').scale(2).start().enqueue(0, { name: first, type: 'activity' }, 1);
    world.run(3 * MINUTE).temporal.forgetWorkers();
    v1.pods.shift();
    expect(alarms(world.run(40 * SECOND))).toEqual([]);
  });

  test('warns of tasks that wait on it then, and blames no other pod', () => {
    const world = replacePod(settled({ ownQueue }));
    world.build('v1').enqueue(2, { name: first, type: 'activity' });
    expect(world.run(15 * MINUTE).view.findings).toMatchObject([
      { rule: 'NoActivePollers', severity: 'warning', taskQueue: first, summary: expect.stringContaining('has gone') },
    ]);
    world.temporal.waiting = [];
    expect(world.run(30 * SECOND).view.findings).toEqual([]);
  });

  test('is judged while its pod is there', () => {
    const world = settled({ ownQueue });
    world.build('v1').scale(2).start();
    world
      .run(3 * MINUTE)
      .build('v1')
      .set({ frozenPods: ['orders-v1-1'] });
    expect(world.run(7 * MINUTE).badge('v1', 'activity', first)?.state).toBe('no-pollers');
    expect(JSON.stringify(world.view.findings)).not.toMatch(/delete pod[^"]*orders-v1-2/);
  });

  test('is not dropped by the next build, nor a change, nor expected of it', () => {
    const world = settled({ ownQueue });
    world.resource.strategy = 'Manual';
    world.deploy('v2', { ownQueue });
    expect(shown(world.run(), 'v2')).toEqual(['orders']);
    world.build('v2').start();
    expect(alarms(world.run(5 * MINUTE))).toEqual([]);
    expect(world.version('v2').changes.items.filter(({ area }) => area === 'queues')).toEqual([]);
  });

  test('stands for the workers where the version has no other queue', () => {
    const world = settled({ ownQueue, queues: [] });
    world.build('v1').scale(0).scale(1).wait('ImagePullBackOff');
    expect(world.run(15 * MINUTE).finding('NoActivePollers')?.severity).toBe('critical');
    world.build('v1').start();
    expect(world.run(3 * MINUTE).view.health).toBe('healthy');
  });
});

test('a queue with a UUID ends with its process, in a pod that stays', () => {
  const world = settled({ ownQueue: names["Go's session"] });
  world.build('v1').exit(0).start();
  expect(alarms(world.run(15 * MINUTE))).toEqual([]);
  expect(shown(world)).toHaveLength(2);
});

test('a queue named after a node comes back with a pod on that node', () => {
  const world = settled();
  const v1 = world.build('v1');
  const moveTo = (node) => {
    v1
      .scale(0)
      .scale(1)
      .set({ ownQueue: () => `files-${node}` })
      .start().pod.node = node;
    return world.run(12 * MINUTE);
  };
  moveTo('ip-10-0-0-1');
  expect(shown(moveTo('ip-10-0-0-2'))).toEqual(['files-ip-10-0-0-2', 'orders']);
  expect(shown(moveTo('ip-10-0-0-1'))).toEqual(['files-ip-10-0-0-1', 'orders']);
  expect(alarms(world)).toEqual([]);
});

test('the queues of pods that went before Rollcall started are quiet', () => {
  const world = settled().stopRollcall();
  for (const name of ['files-orders-v1-6d5f8b9c7d-x2k4p', uuid('a'), `${uuid('b')}@somewhere`]) {
    world.temporal.queuesOf.get('v1').push({ name, type: 'activity' });
  }
  expect(alarms(world.startRollcall().run(12 * MINUTE))).toEqual([]);
  expect(shown(world)).toEqual(['orders']);
});

describe("a tenant's queue with a UUID in its name", () => {
  const tenant = `tenant-${uuid('t')}`;
  const worker = () => ({ queues: bothTypes('orders', tenant) });

  test.each([
    ['a second pod has polled it', () => replacePod(settled(worker()))],
    ['another build has polled it', () => withCandidate(worker(), settled(worker()))],
    [
      'it has outlived a process',
      () => {
        const world = settled(worker());
        world.build('v1').exit(0).start();
        return world.run(MINUTE);
      },
    ],
  ])('stays judged when %s', (_, make) => {
    const world = make();
    world.build('v1').set({ queues: bothTypes('orders') });
    expect(
      replacePod(world)
        .run(15 * MINUTE)
        .badge('v1', 'workflow', tenant)?.state,
    ).toBe('no-pollers');
  });

  test('is still read while its only worker rests at zero, and lets that worker wake', () => {
    const world = settled(worker());
    const v1 = world.build('v1').autoscale().scale(0, 'keda');
    expect(read(world.run(30 * MINUTE))).toContain(tenant);
    v1.enqueue(2, { name: tenant }).scale(1, 'keda');
    expect(alarms(world.run(MINUTE))).toEqual([]);
  });
});

describe('a queue with a UUID has not lost a worker that is too busy to poll it', () => {
  const own = { name: uuid('a'), type: 'activity' };

  test('whose last poll is from before Rollcall started', () => {
    const world = settled({ ownQueue: () => own.name });
    world.build('v1').set({ saturated: true }).enqueue(5, own);
    world.run(2 * MINUTE);
    command(world);
    expect(world.badge('v1', 'activity', own.name)?.reason).not.toBe('its worker has gone');
  });

  test('whose identity names no pod', () => {
    const world = settled({ ownQueue: () => own.name, identity: 'worker' });
    world.build('v1').set({ saturated: true }).enqueue(5, own, 0.05);
    expect(world.run(4 * MINUTE).badge('v1', 'activity', own.name)).toMatchObject({ state: 'busy', health: 'healthy' });
  });
});
