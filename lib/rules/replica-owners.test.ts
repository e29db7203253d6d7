import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { condition, newScaler } from '../testing/objects';
import { withCandidate, withDraining } from '../testing/stories';
import { settled } from '../testing/world';

const rows = (world, kind) => world.timeline().filter((event) => event.kind === kind);
const ready = condition('Ready', true, 'ScaledObjectReady');

describe('a fight over the replicas', () => {
  const rule = 'ReplicaOwnersConflict';
  function fight(world, id, count = 12) {
    for (let flip = 0; flip < count; flip++) {
      world.build(id).scale(0);
      world.run(10 * SECOND);
      world.build(id).scale(1);
      world.run(5 * SECOND);
    }
    return world;
  }
  function superseded(scale) {
    const world = withCandidate();
    scale(world.build('v2').gate({ status: 'Failed' }), world);
    world.run().deploy('v3').start();
    return world.run();
  }
  const hpa = (min) => (_, world) => {
    const conditions = [condition('ScalingActive', true)];
    const kind = 'HorizontalPodAutoscaler';
    world.hpas = [{ ...newScaler('v2', '', world.now), kind, name: 'hpa-v2', min, conditions, triggers: [] }];
  };

  test.each([
    ['KEDA with a minimum', (v2) => v2.autoscale({ min: 1 }), 'and scaler-v2 scales it back up'],
    ['KEDA that sees a backlog', (v2) => v2.autoscale(), 'and scaler-v2 scales it back up'],
    ['an HPA that scales from zero', hpa(0), 'and hpa-v2 scales it back up'],
    ['an HPA with a minimum', hpa(1), 'and hpa-v2 or another tool scales it back up'],
  ])('of a superseded build, with %s, is one finding and one row', (_, scale, says) => {
    const world = fight(superseded(scale), 'v2', 2);
    const [first] = rows(world, 'scaled-down');
    const finding = fight(world, 'v2').finding(rule);
    expect(finding).toMatchObject({ buildId: 'v2', severity: 'warning' });
    expect(finding.summary).toBe(`The controller scales superseded build v2 to zero, ${says}`);
    expect(rows(world, 'scaled-down')).toEqual([first]);
    expect(rows(world, 'finding-opened').filter((row) => row.rule === rule)).toHaveLength(1);
  });

  test('is found though every rise is undone between two readings', () => {
    const world = superseded((v2) => v2.autoscale({ min: 1 }));
    world.build('v2').scale(0);
    expect(world.run(2 * MINUTE).finding(rule)).toBeDefined();
  });

  test.each([
    ['KEDA rests at zero', (v2) => v2.autoscale()],
    ['KEDA is paused', (v2) => v2.autoscale({ min: 1, paused: true })],
    ['KEDA fails, and so does not scale', (v2) => v2.autoscale({ min: 1 }).scalerError('x509')],
    ['an HPA stops at zero', hpa(1)],
  ])('is none for a superseded build when %s', (_, scale) => {
    const world = superseded(scale);
    world.build('v2').scale(0);
    expect(world.run(5 * MINUTE).finding(rule)).toBeUndefined();
  });

  test('gives one row with no autoscaler in sight', () => {
    const world = superseded(() => {});
    expect(rows(fight(world, 'v2'), 'scaled-down')).toHaveLength(1);
  });

  test.each([
    ['the target', withCandidate, 'v2', 'pending build v2'],
    ['a draining version', withDraining, 'v1', 'draining build v1'],
  ])('of %s is one only if KEDA never asked for the replica', (_, story, id, build) => {
    function under(isActive) {
      const world = story();
      world.build(id).autoscale({ conditions: [ready, condition('Active', isActive)] });
      return fight(world, id).finding(rule);
    }
    expect(under(true)).toBeUndefined();
    expect(under(false).summary).toBe(`scaler-${id} scales ${build} to zero, and the controller scales it back up`);
    expect(under(false).nextSteps[0].command).toContain('"minReplicaCount":1');
  });

  test('of a draining version is not blamed on a controller that never lifts one', () => {
    const world = withDraining();
    world.controllers[0].version = '1.10.1';
    world.build('v1').autoscale({ conditions: [ready, condition('Active', false)] });
    expect(fight(world, 'v1').finding(rule)).toBeUndefined();
  });
});

test('an autoscaler that fails on and off has rows for its first and its latest failure', () => {
  const world = settled();
  const story = () => world.timeline().flatMap(({ kind, summary }) => (kind.startsWith('scaler') ? summary : []));
  function fail(error) {
    world.build('v1').scalerError(error);
    world.run(15 * SECOND);
  }
  for (let count = 0; count < 9; count++) ['deadline exceeded', null].forEach(fail);
  fail('x509');
  expect(story().at(-1)).toBe('The autoscaler of v1 fails on and off, 10 times: x509');
  fail(null);
  expect(story()).toEqual([
    'The autoscaler of v1 fails: deadline exceeded',
    'The autoscaler of v1 works again',
    'The autoscaler of v1 fails on and off, 10 times: x509',
    'The autoscaler of v1 works again',
  ]);
  world.skip(10 * MINUTE);
  ['x509', null].forEach(fail);
  expect(story()).toHaveLength(6);
});

test("a new build's wait for its registration is one spell, and no later error joins it", () => {
  const world = settled();
  const notFound = 'Worker Deployment Version not found';
  const v2 = world.deploy('v2');
  // Each of KEDA's reconciles sets Ready, until the next poll fails again.
  for (const error of [notFound, null, notFound]) [v2.scalerError(error), world.run()];
  expect(rows(world, 'scaler-recovered')).toEqual([]);
  v2.start();
  for (const error of [notFound, null, 'too many requests', null]) [v2.scalerError(error), world.run()];
  expect(world.timeline().flatMap(({ kind, summary }) => (kind.startsWith('scaler') ? summary : []))).toEqual([
    `The autoscaler of v2 fails: ${notFound}`,
    'The autoscaler of v2 works again',
    'The autoscaler of v2 fails: too many requests',
    'The autoscaler of v2 works again',
  ]);
});
