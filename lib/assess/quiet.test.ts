import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { uniformCoverage } from '../observation/unseen';
import { condition } from '../testing/objects';
import { alarms, arrivals, asleep, drill, pass, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

// `alarms` looks at every view since the world began, not only the last.

describe.each(arrivals)('a rollout, seen %s', (arrival) => {
  test('the drill has no finding at any moment', () => {
    const world = settled();
    const from = world.views.length;
    for (const step of drill(world, arrival)) step();
    expect(alarms(world)).toEqual([]);
    expect(world.views.slice(from).flatMap(({ findings }) => findings)).toEqual([]);
    expect(world.views.some(({ conditions }) => conditions[0]?.reason === 'Ramping')).toBe(true);
    expect(world.view.versions.map(({ phase }) => phase)).toEqual(['current', 'pruned']);
    expect(world.view.health).toBe('healthy');
  });

  test('the pass in which the target says Current while currentVersion names the old build', () => {
    const world = withCandidate();
    pass(world, arrival, () => world.temporal.promote('v2'), { status: 'Current' });
    expect(alarms(world)).toEqual([]);
    for (const { versions } of world.views.slice(10)) {
      expect(versions.filter(({ phase }) => phase === 'current')).toHaveLength(1);
    }
    expect([world.version('v2').phase, world.version('v1').phase]).toEqual(['current', 'draining']);
  });

  test('a rollback that skips its steps and gate', () => {
    const world = withDraining();
    world.resource.gateWorkflowType = 'Smoke';
    world.deploy('v3').start().gate({ status: 'Completed' });
    world.run().temporal.promote('v3');
    world.run(3 * MINUTE).deploy('v2');
    pass(world, arrival, () => world.temporal.promote('v2'), { status: 'Current' });
    expect(alarms(world.run(3 * MINUTE))).toEqual([]);
    expect(world.version('v2').phase).toBe('current');
  });

  test('a ramp that is aborted', () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 50);
    world.run().deploy('v1');
    pass(world, arrival, () => world.temporal.ramp(null));
    expect(alarms(world.run(3 * MINUTE))).toEqual([]);
  });

  test('a drained version that is scaled down before we hear that it drained', () => {
    const world = withDraining();
    pass(world, arrival, () => {
      world.temporal.drain('v1');
      world.build('v1').scale(0);
      world.lookAtKubernetes();
    });
    expect(alarms(world)).toEqual([]);
  });
});

describe('a target that waits', () => {
  test('"Version not found" for most of the startup grace leaves the deployment healthy', () => {
    const world = settled();
    world.deploy('v2').scalerError('Worker Deployment Version not found');
    world.run(110 * SECOND);
    expect(world.view.health).toBe('healthy');
    expect(world.version('v2').autoscalers).toMatchObject([{ ready: false, waitingForVersion: true }]);
    expect(alarms(world)).toEqual([]);
  });

  test('a Manual rollout, before and during a ramp', () => {
    const world = withCandidate();
    world.resource.strategy = 'Manual';
    world.run(5 * MINUTE).temporal.ramp('v2', 25);
    expect(alarms(world.skip(HOUR).run(2 * MINUTE))).toEqual([]);
    expect(world.view.rollout.next).toMatchObject({ label: 'Manual promotion', dueAt: null });
  });

  test('a candidate that is abandoned, and scaled to zero before the status says why', () => {
    const world = withCandidate();
    world.resource.strategy = 'Manual';
    world.run(3 * MINUTE).deploy('v1');
    world.build('v2').scale(0);
    world
      .look()
      .run(3 * MINUTE)
      .skip(30 * HOUR);
    expect(alarms(world)).toEqual([]);
    expect(world.version('v2')).toMatchObject({ phase: 'deprecated', health: 'idle' });
  });

  test('an old build that comes back from zero, and is abandoned again past its sunset', () => {
    const world = withDrained();
    world.resource.deleteDelayMs = 24 * HOUR;
    world.skip(HOUR).build('v1').scale(0);
    world
      .skip(5 * HOUR)
      .deploy('v1')
      .scale(1);
    world
      .run(40 * SECOND)
      .build('v1')
      .start();
    world.run(10 * SECOND).deploy('v2');
    world
      .run(10 * SECOND)
      .build('v1')
      .scale(0);
    expect(alarms(world.run(MINUTE))).toEqual([]);
  });

  test("a replaced build's failed gate stays in its history only", () => {
    const world = withCandidate();
    world.build('v2').gate({ status: 'Failed', failure: 'no stock' });
    world.run().deploy('v3').start();
    world.run().build('v2').scale(0);
    world.views.length = 0;
    expect(alarms(world.run(MINUTE))).toEqual([]);
    expect(world.version('v2').gates).toMatchObject([{ status: 'Failed', failure: 'no stock' }]);
  });
});

describe('zero replicas', () => {
  test('a current version that KEDA rests, though the controller says WaitingForPollers', () => {
    const world = asleep();
    expect(world.view.conditions[1]?.reason).toBe('WaitingForPollers');
    expect(world.view).toMatchObject({ health: 'idle', workersHealthy: { status: 'True' } });
    expect(alarms(world)).toEqual([]);
  });

  test('its waking up, with a slow pod', () => {
    const world = asleep();
    const v1 = world.build('v1').enqueue(5);
    world.run(40 * SECOND);
    v1.scale(1, 'keda');
    world.run(100 * SECOND);
    expect(world.badge()?.state).toBe('starting');
    v1.start();
    world.run().temporal.waiting = [];
    expect(alarms(world.run(MINUTE))).toEqual([]);
    expect(world.view.health).toBe('healthy');
  });

  test('a drained version at zero and without its ScaledObject, inside its sunset delays', () => {
    const world = withDrained();
    const versions = [{ buildId: 'v1', resourceName: 'scaler-v1', error: null }];
    world.templates = [{ name: 'scaler', kind: 'ScaledObject', conditions: [], versions }];
    world.resource.deleteDelayMs = 24 * HOUR;
    world.skip(HOUR).build('v1').scale(0);
    expect(alarms(world.run(2 * MINUTE).skip(24 * HOUR))).toEqual([]);
  });
});

describe('workers', () => {
  test('an idle one whose last poll is 70 s old', () => {
    const world = settled({ pollEveryMs: 75 * SECOND }).run(5 * MINUTE);
    expect(alarms(world)).toEqual([]);
    expect(world.view.health).toBe('healthy');
  });

  test.each([true, false])('a saturated one with nothing waiting (heartbeats: %s)', (heartbeats) => {
    const world = settled({ heartbeats });
    world.build('v1').set({ saturated: true });
    expect(alarms(world.run(7 * MINUTE))).toEqual([]);
    expect(world.badge('v1', 'activity')?.state).toBe('busy');
  });

  test('a rolling restart, in which the old pod exits non-zero', () => {
    const world = settled();
    const v1 = world.build('v1').addPod();
    world.run(20 * SECOND);
    v1.start().pod.terminating = true;
    v1.exit(143);
    world.look().run();
    v1.pods.shift();
    expect(alarms(world.run(3 * MINUTE))).toEqual([]);
  });

  test('the only pod is replaced, while old tasks wait', () => {
    const world = settled();
    const v1 = world.build('v1').enqueue(50, {}, 3);
    world.run(MINUTE);
    v1.pods = [];
    world.temporal.waiting = world.temporal.waiting.map((tasks) => ({ ...tasks, dispatchRate: 0 }));
    world.look();
    v1.addPod();
    world.run(MINUTE);
    v1.start();
    expect(alarms(world.run(MINUTE))).toEqual([]);
  });

  test.each(['worker', 'proxy'])('a single restart of container %s', (name) => {
    const world = settled();
    const v1 = world.build('v1');
    v1.exit(1, 'Error', v1.container(name));
    world.look().run();
    v1.start();
    expect(alarms(world.look().run(3 * MINUTE))).toEqual([]);
    expect(world.view.health).toBe('healthy');
  });

  test('a custom identity, through a change of pods', () => {
    const world = settled({ identity: 'orders-worker' });
    world.build('v1').addPod().start().pods.shift();
    expect(alarms(world.run(3 * MINUTE))).toEqual([]);
    expect(world.badge()?.pollers).toMatchObject([{ state: 'live', pod: null }]);
  });

  test('in another cluster, with no Deployment here, through a restart of Temporal', () => {
    const world = withDraining();
    world.build('v1').set({ elsewhere: true }).deleteDeployment();
    world.run(3 * MINUTE).restartTemporal(20 * SECOND);
    expect(alarms(world.run(MINUTE))).toEqual([]);
    expect(world.version('v1')).toMatchObject({ phase: 'draining', health: 'healthy' });
  });
});

describe('restarts', () => {
  test.each([5, 30, 180])('Temporal is away for %i s, and tasks have piled up', (seconds) => {
    const world = settled();
    world.build('v1').enqueue(9);
    world.restartTemporal(seconds * SECOND).run().temporal.waiting = [];
    expect(alarms(world.run(2 * MINUTE))).toEqual([]);
    expect(world.view.health).toBe('healthy');
  });

  test('Temporal restarts after a pod has recovered from two crashes', () => {
    const world = settled();
    for (let crash = 0; crash < 2; crash++)
      world
        .run(20 * SECOND)
        .build('v1')
        .exit()
        .start();
    world.run(3 * MINUTE).views.length = 0;
    expect(alarms(world.restartTemporal(20 * SECOND).run(MINUTE))).toEqual([]);
  });

  test('Temporal restarts under a sleeping version, and KEDA notices its return late', () => {
    const world = asleep();
    world.build('v1').scalerError('connection refused');
    world
      .restartTemporal(40 * SECOND)
      .run(15 * SECOND)
      .build('v1')
      .scalerError(null);
    expect(alarms(world.run(MINUTE))).toEqual([]);
  });

  test('a longer absence fails the scaler, but is no outage of the sleeping version', () => {
    const world = asleep();
    world.build('v1').scalerError('connection refused');
    world
      .restartTemporal(3 * MINUTE)
      .run(15 * SECOND)
      .build('v1')
      .scalerError(null);
    expect(alarms(world.run(MINUTE)).join()).not.toMatch(/critical|NoActivePollers/);
  });

  test('Temporal is away while a ramp step falls due', () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 10);
    world
      .run(25 * SECOND)
      .restartTemporal(2 * MINUTE)
      .run(10 * SECOND)
      .temporal.ramp('v2', 50);
    expect(alarms(world.run(20 * SECOND))).toEqual([]);
  });

  test('the controller reports a failed fetch for half a minute', () => {
    const world = settled();
    world.statusFrozen = true;
    world.resource.conditions = [condition('Ready', false, 'TemporalStateFetchFailed')];
    world.restartTemporal(30 * SECOND).run(15 * SECOND).statusFrozen = false;
    expect(alarms(world.run(2 * MINUTE))).toEqual([]);
  });

  const states = { serving: settled, asleep, draining: withDraining };
  test.each(Object.entries(states))('the API server, then Rollcall, under a %s version', (_, make) => {
    const world = make();
    const { health } = world.view;
    world.coverage = uniformCoverage('failed');
    expect(world.run(3 * MINUTE).view.health).toBe('unknown');
    world.coverage = uniformCoverage('synced');
    world.run().stopRollcall().skip(HOUR).startRollcall().run(MINUTE);
    expect(alarms(world)).toEqual([]);
    expect(world.view.health).toBe(health);
  });
});

describe('what the cluster lacks', () => {
  test('a controller outside the namespaces we may read', () => {
    const world = settled();
    world.controllers = [];
    world.coverage.controllers = 'failed';
    for (const step of drill(world, 'status first')) step();
    expect(alarms(world)).toEqual([]);
    expect(world.view).toMatchObject({ health: 'healthy', findings: [] });
  });

  test('no KEDA and no templates', () => {
    const world = settled();
    Object.assign(world.coverage, { scaledObjects: 'absent', templates: 'absent' });
    expect(alarms(withDrained(withDraining(withCandidate({}, world))))).toEqual([]);
    expect(world.view.health).toBe('healthy');
    expect(world.version('v2').unseen).toEqual([]);
  });
});

describe('with no hold time', () => {
  const impatient = () => new World({ holdTimeMs: 0 });

  test('a routing change may take seconds to propagate', () => {
    const world = withCandidate({}, settled({}, impatient()));
    world.temporal.promote('v2');
    world.temporal.routing.propagating = true;
    world.tick().lookAtKubernetes().run();
    expect(world.views.flatMap(({ findings }) => findings).filter(({ rule }) => rule === 'RoutingDisagrees')).toEqual(
      [],
    );
    expect(world.run(20 * SECOND).finding('RoutingDisagrees')).toBeDefined();
  });

  test("a first version's queues may register one by one", () => {
    const world = impatient();
    const triggers = [{ taskQueue: 'refunds', queueTypes: [], buildId: 'v1' }];
    world.deploy('v1').autoscale({ min: 1, triggers }).start();
    world.run().temporal.promote('v1');
    expect(world.run().finding('ScalerNotPerVersion')).toBeUndefined();
    expect(world.run(3 * MINUTE).finding('ScalerNotPerVersion')).toBeDefined();
  });
});

test('a restart of Temporal, which wipes heartbeats, under a saturated worker with no workflow queue', () => {
  const world = settled({ queues: [{ name: 'orders', type: 'activity' }], heartbeats: true });
  const build = world.build('v1').set({ saturated: true });
  world
    .run(6 * MINUTE)
    .build('v1')
    .set({ frozen: true });
  world.restartTemporal(20 * SECOND).run(55 * SECOND);
  expect(alarms(world)).toEqual([]);
  expect(world.run(MINUTE).view.health).toBe('critical');
  build.set({ frozen: false });
  expect(world.run(MINUTE).view.health).toBe('healthy');
});

test('a backlog that comes and goes does not disturb a sleeping version on the same queue', () => {
  const world = withDraining();
  world.build('v1').autoscale().scale(0, 'keda');
  world.run(10 * MINUTE).views.length = 0;
  for (let round = 0; round < 3; round++) {
    world.build('v2').enqueue(1, {}, 5);
    world.run(15 * SECOND).temporal.waiting = [];
    world.run(15 * SECOND);
  }
  expect(new Set(world.views.map(({ health }) => health))).toEqual(new Set(['healthy']));
});

test('a WorkerDeployment that is being deleted, until a task waits for it', () => {
  const world = Object.assign(settled(), { statusFrozen: true });
  world.resource.deletingAt = world.now;
  world.temporal.promote(null);
  const build = world.build('v1');
  build.deleteDeployment();
  expect(alarms(world.run(MINUTE))).toEqual([]);
  build.enqueue(1);
  expect(world.run(MINUTE).finding('NoActivePollers')).toBeDefined();
});
