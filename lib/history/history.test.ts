import { describe, expect, test } from 'vitest';
import { assess } from '../assess';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../format/time';
import { uniformCoverage, unseen } from '../observation/unseen';
import { newResource } from '../testing/objects';
import { arrivals, drill, pass, phases, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';

const rollout = ['pending', 'ramping 10', 'ramping 50', 'current'];
const life = ['pending', 'current', 'draining', 'deprecated', 'pruned'];
const points = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
const of = (world, ...kinds) => world.timeline().filter(({ kind }) => kinds.includes(kind));

describe.each(arrivals)('seen %s', (arrival) => {
  test('the drill gives each step once, at the time that Temporal gives', () => {
    const world = settled();
    for (const step of drill(world, arrival)) step();
    expect([phases(world, 'v1'), phases(world, 'v2')]).toEqual([life, rollout]);
    const { firstActivatedAt, lastCurrentAt } = world.temporal.summary('v2');
    expect([of(world, 'ramping')[0].at, of(world, 'current')[1].at]).toEqual([
      iso(firstActivatedAt),
      iso(lastCurrentAt),
    ]);
    const others = [
      'registered',
      'scaler-error',
      'scaler-recovered',
      'pollers-active',
      'scaled-down',
      'scaler-deleted',
      'not-watching',
    ];
    expect(others.map((kind) => of(world, kind).length)).toEqual([2, 1, 1, 2, 1, 1, 0]);
  });

  test('a restart after every step loses and doubles nothing', () => {
    const world = settled();
    for (const step of drill(world, arrival)) [step(), world.stopRollcall().run().startRollcall()];
    expect([phases(world, 'v1'), phases(world, 'v2')]).toEqual([life, rollout]);
    expect(of(world, 'not-watching').map(({ until }) => until !== null)).toEqual(points.map(() => true));
  });

  test('a rollback, and forward again', () => {
    const world = withDraining();
    for (const id of ['v1', 'v2']) {
      world.deploy(id);
      pass(world, arrival, () => world.temporal.promote(id), { status: 'Current' });
    }
    expect(phases(world, 'v1')).toEqual(['pending', 'current', 'draining', 'current', 'draining']);
    expect(phases(world, 'v2')).toEqual(['pending', 'current', 'draining', 'current']);
  });

  test('an abort in mid-ramp', () => {
    const world = withCandidate();
    pass(world, arrival, () => world.temporal.ramp('v2', 10), { status: 'Ramping' });
    world.deploy('v1');
    pass(world, arrival, () => world.temporal.ramp(null));
    expect([phases(world, 'v1'), phases(world, 'v2')]).toEqual([
      ['pending', 'current'],
      ['pending', 'ramping 10', 'draining'],
    ]);
  });

  test('a new target takes over a ramp', () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 50);
    world.run().deploy('v3').start();
    pass(world.run(), arrival, () => world.temporal.ramp('v3', 10), { status: 'Ramping' });
    expect([phases(world, 'v2'), phases(world, 'v3')]).toEqual([
      ['pending', 'ramping 50', 'draining'],
      ['pending', 'ramping 10'],
    ]);
  });
});

test.each(points)('step %i of the drill happens while Rollcall is stopped', (missed) => {
  const world = settled();
  for (const [index, step] of drill(world, 'status first').entries()) {
    if (index === missed) world.stopRollcall();
    step();
    if (index === missed) world.startRollcall();
  }
  expect(phases(world, 'v1')).toEqual(life.with(4, missed === 9 ? '~pruned' : 'pruned'));
  expect(phases(world, 'v2')).toEqual(rollout);
});

describe('what we did not see', () => {
  const unwatched = (steps, world) => {
    world.stopRollcall();
    for (const step of drill(world, 'status first').slice(0, steps)) step();
    return world.startRollcall();
  };

  test('a whole ramp: Temporal knows when it began, but not its share', () => {
    expect(phases(unwatched(6, settled()), 'v2')).toEqual(['pending', 'ramping ?', 'current']);
  });

  test('first sight backfills from the summaries', () => {
    const world = unwatched(8, settled({}, new World().stopRollcall()));
    const { lastCurrentAt, lastDeactivatedAt, drainedAt } = world.temporal.summary('v1');
    const times = of(world, 'current', 'draining', 'deprecated').filter(({ buildId }) => buildId === 'v1');
    expect(times.map(({ at }) => at)).toEqual([lastCurrentAt, lastDeactivatedAt, drainedAt].map(iso));
    expect([phases(world, 'v1'), phases(world, 'v2')]).toEqual([life.slice(0, 4), ['pending', 'ramping ?', 'current']]);
    expect(of(world, 'not-watching')).toEqual([]);
  });

  test('a version that only Temporal remembers is pruned at an approximate time', () => {
    const world = withDrained(withDraining(withCandidate({}, settled({}, new World().stopRollcall()))));
    world.skip(DAY).build('v1').deleteDeployment();
    expect(phases(world.startRollcall(), 'v1')).toEqual(life.with(4, '~pruned'));
    expect(world.version()).toMatchObject({
      phaseSince: iso(world.temporal.summary('v1').drainedAt + HOUR),
      phaseSinceApproximate: true,
    });
  });

  test.each(['loading', 'failed'])('a watch that is %s prunes and deletes nothing', (coverage) => {
    const world = withDrained();
    world.coverage.workloads = coverage;
    const { workload } = world.build('v1');
    world.build('v1').workload = null;
    world.run().feed(unseen(world.ref, coverage));
    expect(world.view).toMatchObject({ health: 'unknown', deletedAt: null });
    expect(world.view.versions.map(({ phase }) => phase)).toEqual(['current', 'deprecated']);
    world.coverage = uniformCoverage('synced');
    world.build('v1').workload = workload;
    expect(phases(world.run(), 'v1')).toEqual(life.slice(0, 4));
    expect(of(world, 'not-watching')).toMatchObject([{ until: expect.any(String) }]);
  });
});

describe('the status and Temporal', () => {
  test('a change in the status is recorded before Temporal is read', () => {
    const world = withCandidate();
    world.now += SECOND;
    world.temporal.promote('v2');
    expect(phases(world.tick().lookAtKubernetes(), 'v2')).toEqual(['pending', 'current']);
  });

  test('a frozen status never overrides a later reading, also after a restart', () => {
    const world = withCandidate();
    Object.assign(world, { statusFrozen: true }).temporal.promote('v2');
    world.run(15 * SECOND).views.length = 0;
    world.run(MINUTE).stopRollcall().run().startRollcall().restartTemporal(MINUTE);
    expect(new Set(world.views.map(({ rollout }) => rollout.current))).toEqual(new Set(['v2']));
    expect(world.version('v2').controller.differences[0]).toMatch(
      "says Inactive, but by Temporal's routing it is current",
    );
  });

  test('nor does one that we see for the first time', () => {
    const world = withCandidate();
    Object.assign(world, { statusFrozen: true }).temporal.promote('v2');
    const observation = world.run(15 * SECOND).observe();
    expect(Object.assign(new World(), { now: world.now + SECOND }).feed(observation).view.rollout.current).toBe('v2');
  });
});

describe('ends', () => {
  test('a superseded candidate keeps its gate after Kubernetes and Temporal forget both', () => {
    const world = withCandidate();
    world.build('v2').gate();
    world.run().build('v2').gate({ status: 'Failed', failure: 'no stock' });
    world.run().deploy('v3');
    world.run().build('v2').deleteDeployment();
    world.temporal.gates.clear();
    world.temporal.deleteVersion('v2');
    world.run().stopRollcall().startRollcall();
    expect(phases(world, 'v2')).toEqual(['pending', 'deprecated', 'pruned']);
    expect(of(world, 'deprecated')[0].summary).toBe('v2 is superseded before promotion');
    expect(of(world, 'gate-started', 'gate-failed').map(({ summary }) => summary)).toEqual([
      'Gate Smoke on orders starts',
      'Gate Smoke on orders failed: no stock',
    ]);
    expect(world.version('v2').gates).toMatchObject([
      { failure: 'no stock', url: expect.stringContaining('/history') },
    ]);
    expect(world.skip(91 * DAY).view.versions.map(({ buildId }) => buildId)).not.toContain('v2');
  });

  test('a WorkerDeployment is deleted, and created anew with the same build', () => {
    const world = settled();
    world.build('v1').crashLoop();
    world.run().deleted = true;
    world.build('v1').deleteDeployment();
    world.temporal.promote(null);
    world.temporal.deleteVersion('v1');
    world.temporal.forgetWorkers();
    world.run().stopRollcall().run().startRollcall();
    expect(world.view).toMatchObject({ health: 'idle', findings: [], deletedAt: expect.any(String) });
    Object.assign(world, { deleted: false, resource: newResource(world.now) })
      .deploy('v1')
      .start();
    world.run().temporal.promote('v1');
    expect(phases(world.run(), 'v1')).toEqual(['pending', 'current', 'pruned', 'pending', 'current']);
    expect(of(world, 'deployment-deleted', 'deployment-recreated')).toHaveLength(2);
    expect(world.view).toMatchObject({ health: 'healthy', deletedAt: null });
  });
});

test("a time that the status cut to the second gives way to Temporal's exact one", () => {
  const world = withCandidate();
  world.now += 600;
  world.temporal.ramp('v2', 10);
  const rampedAt = world.now;
  world.now += 100;
  world.tick().lookAtKubernetes();
  expect(of(world, 'ramping').map(({ at }) => at)).toEqual([iso(rampedAt - (rampedAt % SECOND))]);
  expect(of(world.run(), 'ramping').map(({ at }) => at)).toEqual([iso(rampedAt)]);
});

test("KEDA's HPA, which outlives its ScaledObject for a moment, is not a second autoscaler", () => {
  const world = withDrained();
  const { scaler } = world.build('v1').autoscale();
  world.hpas = [{ ...scaler, kind: 'HorizontalPodAutoscaler', name: 'keda-hpa', ownedBy: scaler.name }];
  world.run().build('v1').scaler = null;
  expect(world.run().version('v1').autoscalers).toEqual([]);
  world.hpas = [];
  expect(of(world.run(), 'scaler-deleted')).toHaveLength(1);
});

test('a restart does not forget an old pruned version that Temporal still has', () => {
  const world = withDrained();
  world.settings.retentionMs = DAY;
  world.run().build('v1').deleteDeployment();
  const { phaseSince } = world.run().version('v1');
  world
    .skip(2 * DAY)
    .stopRollcall()
    .run()
    .startRollcall();
  expect(world.views.slice(-8).every(({ versions }) => versions.length === 2)).toBe(true);
  expect(world.version('v1')).toMatchObject({ phase: 'pruned', phaseSince });
});

test('a Temporal that has never heard of the deployment is an outage, not a rollout', () => {
  const world = Object.assign(withDraining().run(MINUTE), { statusFrozen: true });
  const before = [phases(world, 'v1'), phases(world, 'v2')];
  for (const build of world.builds.values()) build.set({ frozen: true });
  world.temporal.forgetWorkers();
  world.temporal.queuesOf.clear();
  Object.assign(world.temporal.routing, { current: null, versions: [] });
  expect(world.run(3 * MINUTE).view.health).toBe('critical');
  expect(world.finding('RoutingDisagrees')).toBeDefined();
  expect([phases(world, 'v1'), phases(world, 'v2')]).toEqual(before);
});

test("a gate's reason survives a reading that lacks it", () => {
  const world = withCandidate();
  world.build('v2').gate({ status: 'Failed', failure: 'boom' });
  world.run(20 * SECOND).stopRollcall();
  for (const run of world.temporal.gates.values()) run.failure = null;
  expect(world.startRollcall().run().version('v2').gates).toMatchObject([{ failure: 'boom' }]);
});

test("a superseded ramp's share is not stated until Temporal gives it", () => {
  const before = withCandidate();
  before.temporal.ramp('v2', 50);
  before.run().deploy('v3');
  const { kubernetes, temporal, ...rest } = before.run().observe();
  const problem = { kind: 'refused', detail: 'ECONNREFUSED', sinceAt: before.now };
  const world = Object.assign(new World(), { now: before.now });

  world.feed({ ...rest, kubernetes, temporal: { ...temporal, problem, routing: null, queues: [] } });
  expect(phases(world, 'v2').at(-1)).toBe('~ramping ?');
  expect(of(world, 'ramping')[0].summary).toBe('v2 is ramping; the status does not say at what share');
  for (const id of ['v1', 'v2']) {
    expect(world.version(id)).toMatchObject({
      trafficUnknown: true,
      verdict: expect.stringContaining('with an unknown share of new workflows'),
    });
  }

  world.feed({ ...rest, kubernetes, temporal: { ...temporal, routing: { ...temporal.routing, readAt: world.now } } });
  expect(world.version('v2').trafficPercentage).toBe(50);
  expect(world.version('v2').trafficUnknown).toBeUndefined();
  expect(phases(world, 'v2').at(-1)).toMatch('ramping 50');
});

test.each([-8, 8])('a clock that is %i s off in Temporal doubles no step, and dates none in the future', (seconds) => {
  const world = withCandidate().run(MINUTE);
  for (const change of [() => world.temporal.ramp('v2', 10), () => world.temporal.promote('v2')]) {
    world.now += seconds * SECOND;
    change();
    world.now -= seconds * SECOND;
    expect(world.run(SECOND).timeline().at(-1).at <= iso(world.now)).toBe(true);
    world.run(30 * SECOND);
  }
  expect(phases(world, 'v2')).toEqual(['pending', 'ramping 10', 'current']);
  expect(of(world, 'current').at(-1).at).toBe(iso(world.temporal.summary('v2').lastCurrentAt));
});

test("steps that an earlier release stored without Temporal's stamps stay as they are", () => {
  const world = settled();
  for (const step of drill(world, 'status first').slice(0, 8)) step();
  const before = world.timeline();
  const added = ['toldAt', 'stampAt', 'revision', 'changedAt', 'generation'];
  world.judge = (observation, memory, ...rest) => {
    world.judge = assess;
    const stored = JSON.stringify(memory, (key, value) => (added.includes(key) ? undefined : value));
    return assess(observation, JSON.parse(stored), ...rest);
  };
  world.stopRollcall().run().startRollcall().run();
  expect(world.timeline().filter(({ kind }) => kind !== 'not-watching')).toEqual(before);
});
