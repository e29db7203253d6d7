import { describe, expect, test } from 'vitest';
import { HOUR, iso, MINUTE, SECOND } from '../format/time';
import { withMoments } from '../history/moments';
import { gateWorkflowId } from '../scene/gates';
import { bothTypes, newGateRun, newResource } from '../testing/objects';
import { statusOf } from '../testing/status';
import { pass, phases, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { buildLanes } from '../timeline/lanes';
import { reportMarkdown } from './markdown';
import { buildReport } from './report';
import { pastRollouts } from './rollouts';
import { parseZone } from './zone';

const outcomes = (world) => pastRollouts(world.timeline()).map(({ buildId, outcome }) => `${buildId} ${outcome}`);
const of = (world, ...kinds) => world.timeline().filter(({ kind }) => kinds.includes(kind));
const lane = (world, buildId) => buildLanes([world.version(buildId)], world.timeline(), world.now)[0];
const ramps = (world) => world.view.ladder.map(({ label }) => label).filter((label) => label.startsWith('Ramp'));

function report(world, buildId) {
  const startsAt = world.views[0].assessedAt;
  const events = withMoments(world.timeline(), Date.parse(startsAt));
  const found = { deployment: world.view, timeline: { events, startsAt }, status: { now: world.view.assessedAt } };
  return reportMarkdown(buildReport(found, buildId, parseZone('UTC')), 'http://r.example/');
}

function allAtOnce(world = settled()) {
  Object.assign(world.resource, { strategy: 'AllAtOnce', steps: [] });
  return world;
}

function release(world, buildId) {
  world.deploy(buildId).start();
  world.run().temporal.promote(buildId);
  return world.run(3 * MINUTE);
}

/** Temporal's answer as of now, to be delivered later. */
function answer(world) {
  const routing = structuredClone({ ...world.temporal.routing, exists: true, readAt: world.now });
  return (change = {}) => {
    const { temporal, ...rest } = world.observe();
    world.feed({ ...rest, temporal: { ...temporal, routing: { ...routing, ...change } } });
  };
}

describe('late and partial answers', () => {
  test('an answer from the middle of a promotion is no step', () => {
    const world = withCandidate({}, allAtOnce());
    const { current, currentChangedAt } = world.temporal.routing;
    world.temporal.promote('v2');
    answer(world)({ current, currentChangedAt });
    expect(phases(world, 'v2')).toEqual(['pending']);
    expect(phases(world.run(), 'v2')).toEqual(['pending', 'current']);
    expect(outcomes(world)).toEqual(['v1 promoted', 'v2 promoted']);
  });

  test("a status from before a rollback does not undo it, and the times are Temporal's", () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 10);
    world.run(41 * SECOND).statusFrozen = true;
    world.temporal.promote('v2');
    const [promotedAt, late] = [world.now, statusOf(world, 'v2')];
    world.now += 2 * SECOND;
    world.temporal.promote('v1');
    const rolledBackAt = world.now;
    Object.assign(world.run(20 * SECOND).resource, late);
    world.now += 100;
    world.lookAtKubernetes().run();
    expect(phases(world, 'v2')).toEqual(['pending', 'ramping 10', 'current', 'draining']);
    const times = of(world, 'current', 'draining').filter(({ buildId }) => buildId === 'v2');
    expect(times.map(({ at }) => at)).toEqual([promotedAt, rolledBackAt].map(iso));
    expect(outcomes(world)).toEqual(['v1 promoted', 'v2 rolled back', 'v1 promoted']);
    expect(report(world, 'v2')).toContain('**Ramp:** 41 s');
  });

  test('what only a late status showed is marked, until Temporal tells its time', () => {
    const world = withCandidate();
    world.temporalDown = true;
    const changes = ['v2', 'v1'].map((buildId) => {
      world.run(20 * SECOND).deploy(buildId);
      world.temporal.promote(buildId);
      const at = world.now;
      Object.assign(world.run(15 * SECOND).resource, statusOf(world, buildId));
      world.lookAtKubernetes();
      return iso(at);
    });
    expect(phases(world, 'v2')).toEqual(['pending', '~current', '~draining']);
    world.temporalDown = false;
    expect(phases(world.run(), 'v2')).toEqual(['pending', 'current', 'draining']);
    expect(of(world, 'draining').map(({ at }) => at)).toEqual(changes);
  });

  test('a Temporal that stays at an earlier routing was restored, and is believed', () => {
    const world = withCandidate();
    const backup = structuredClone(world.temporal.routing);
    withDraining(world).statusFrozen = true;
    world.temporal.routing = backup;
    expect(world.run(15 * SECOND).view.rollout.current).toBe('v2');
    expect(world.run(MINUTE).view.rollout.current).toBe('v1');
  });
});

describe('what Temporal no longer tells', () => {
  const thereAndBack = (world) => ['v2', 'v3', 'v2'].reduce(release, world);

  test.each([
    ['all at once', allAtOnce],
    ['under a strategy that has ramps by now', (world) => world],
  ])('two rollouts and a rollback before the first start, %s', (_, prepare) => {
    const world = thereAndBack(prepare(settled({}, new World().stopRollcall()))).startRollcall();
    const { firstActivatedAt, lastCurrentAt } = world.temporal.summary('v2');
    expect(of(world, 'ramping')).toEqual([]);
    expect(of(world, 'unknown-stretch')).toMatchObject([
      { buildId: 'v2', at: iso(firstActivatedAt), until: iso(lastCurrentAt) },
    ]);
    expect(lane(world, 'v2').bars.map(({ phase }) => phase)).toEqual(['pending', 'unknown', 'current']);
    expect(outcomes(world)).toEqual(['v1 promoted', 'v2 promoted', 'v3 rolled back']);
    expect(report(world, 'v2')).not.toMatch(/\*\*(Ramp|To promotion):/);
    expect(report(world, 'v3')).not.toContain('**Replaced:** v1');
  });

  test('a rollout and its rollback while Rollcall is stopped', () => {
    const world = release(allAtOnce(), 'v2').stopRollcall();
    const stoppedAt = world.now;
    ['v3', 'v2'].reduce(release, world).startRollcall();
    expect(phases(world, 'v2')).toEqual(['pending', 'current', 'current']);
    expect(of(world, 'unknown-stretch')).toMatchObject([{ buildId: 'v2', at: iso(stoppedAt), approximate: true }]);
    expect(outcomes(world).slice(2)).toEqual(['v3 rolled back', 'v2 promoted']);
  });

  test('a build that had traffic and was deleted unseen is not called superseded', () => {
    const world = withCandidate().stopRollcall();
    world.run().temporal.promote('v2');
    release(world.run(), 'v3').temporal.drain('v2');
    world.run().temporal.deleteVersion('v2');
    Object.assign(world.resource.deprecated.at(-1), { status: 'Drained' });
    world.statusFrozen = true;
    expect(outcomes(world.startRollcall())).toContain('v2 not known');
  });

  test('a missed ramp step does not lengthen the one before it', () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 10);
    world
      .run()
      .stopRollcall()
      .run(25 * SECOND)
      .temporal.ramp('v2', 50);
    world.run(30 * SECOND).temporal.promote('v2');
    expect(lane(world.startRollcall(), 'v2').bars.map(({ phase }) => phase)).toEqual([
      'pending',
      'ramping',
      'unknown',
      'current',
    ]);
    expect(ramps(world)).toEqual(['Ramp 10%']);
  });
});

test('a WorkerDeployment that is created anew over the routing that Temporal kept has no further rollout', () => {
  const world = Object.assign(release(allAtOnce(), 'v2'), { deleted: true });
  for (const build of world.builds.values()) build.deleteDeployment();
  Object.assign(world.run(MINUTE), { deleted: false, resource: newResource(world.now) }).deploy('v2');
  const summaries = of(world.run(), 'current', 'draining', 'unknown-stretch').map(({ summary }) => summary);
  expect(summaries.slice(3)).toEqual(['v2 is back, and is current', 'v1 is back, and is draining']);
  expect(outcomes(world)).toEqual(['v1 promoted', 'v2 promoted']);
});

describe("the rollout's steps", () => {
  const editPauses = (world) => {
    world.resource.steps = world.resource.steps.map((step) => ({ ...step, pauseMs: HOUR }));
    return world.run();
  };

  test('keep the pauses that were taken when the spec changes', () => {
    const world = withCandidate();
    world.temporal.ramp('v2', 10);
    world.run(30 * SECOND).temporal.ramp('v2', 50);
    expect(ramps(editPauses(world))).toEqual(['Ramp 10% for 30 s', 'Ramp 50% for 1 h']);
    world.run(35 * SECOND).temporal.promote('v2');
    expect(ramps(world.run())).toEqual(['Ramp 10% for 30 s', 'Ramp 50% for 40 s']);
  });

  test('call no step done that was not taken', () => {
    const world = withCandidate();
    pass(world, 'Temporal first', () => world.temporal.ramp('v2', 50));
    expect(ramps(world)).toEqual(['Ramp 50% for 30 s']);
  });

  test('mark a guessed time', () => {
    const world = Object.assign(withCandidate(), { temporalDown: true }).run(MINUTE);
    world.temporal.promote('v2');
    Object.assign(world.resource, statusOf(world, 'v2'));
    expect(world.run().view.ladder.find(({ label }) => label === 'Current').approximate).toBe(true);
  });
});

describe('a report', () => {
  test('of a rolled-back build says that the one it replaced came back', () => {
    const world = ['v2', 'v1'].reduce(release, allAtOnce());
    expect(report(world, 'v2')).toContain('**Replaced:** v1, which became current again\n');
    expect(report(world, 'v1')).toContain('**Replaced:** v2, not pruned yet\n');
  });

  test("does not call an autoscaler's error cleared while it is back", () => {
    const world = settled();
    for (const error of ['x509', null, 'x509']) [world.build('v1').scalerError(error), world.run(15 * SECOND)];
    expect(report(world, 'v1')).toContain('2 times: x509 (not cleared)');
  });

  test('claims no quiet for time that was not watched', () => {
    const early = release(allAtOnce(settled({}, new World().stopRollcall())), 'v2').startRollcall();
    expect(report(early, 'v2')).toContain('## Findings\n\nNot known for the time before Rollcall’s history.');
    expect(report(early, 'v2')).not.toMatch(/None seen\.|No gap/);
    const interrupted = release(allAtOnce(), 'v2').stopRollcall().run(MINUTE).startRollcall();
    expect(report(interrupted, 'v2')).toContain('## Findings\n\nNone seen while Rollcall was watching.');
    expect(report(release(allAtOnce(), 'v2'), 'v2')).toContain('## Findings\n\nNone seen.');
  });
});

describe('the length of an outage', () => {
  const crash = (world) => [world.build('v1').crashLoop(), world.lookAtKubernetes().run(15 * SECOND)][1];
  const mend = (world) => [world.build('v1').scale(0).scale(1).start(), world.tick().look()][1];
  const ends = (world) => of(world, 'finding-closed').filter(({ rule }) => rule === 'NoActivePollers');

  test('leaves out the time between its spells, and says that it came back', () => {
    const world = mend(crash(settled())).run(2 * MINUTE);
    const backAt = world.now;
    const { since, returnedAt } = crash(world).finding('NoActivePollers');
    expect(Date.parse(since)).toBeLessThan(backAt - 2 * MINUTE);
    expect(Date.parse(returnedAt)).toBeGreaterThanOrEqual(backAt);
    expect(report(world, 'v1')).toContain('(critical, still open; it came back once)');
    expect(ends(mend(world))[0].summary).toBe('NoActivePollers ends after 30 s in all; it came back once');
    const drawn = lane(world, 'v1').outages.filter(({ event }) => event.findingId === ends(world)[0].findingId);
    expect(drawn.map(({ from, to }) => Math.round((to - from) / SECOND))).toEqual([15, 15]);
  });

  test('is a range when it ended unwatched', () => {
    const world = mend(crash(settled()).stopRollcall())
      .run(4 * MINUTE)
      .startRollcall();
    expect(ends(world)[0]).toMatchObject({
      approximate: true,
      summary: 'NoActivePollers ends after 15 s to 4 min; its end was not watched',
    });
    expect(report(world, 'v1')).toContain('(critical, ended after 15 s to 4 min; its end was not watched)');
  });

  test('names the unwatched time inside it', () => {
    const world = crash(settled())
      .stopRollcall()
      .run(4 * MINUTE)
      .startRollcall()
      .run(45 * SECOND);
    expect(ends(mend(world))[0]).toMatchObject({
      approximate: false,
      summary: 'NoActivePollers ends after 5 min; 4 min of it was not watched',
    });
  });

  test.each([
    ['while Rollcall was stopped', () => settled().stopRollcall()],
    ['before Rollcall first ran', () => settled({}, new World().stopRollcall())],
  ])('has a marked start when it began %s', (_, unwatched) => {
    const world = crash(unwatched())
      .run(30 * MINUTE)
      .startRollcall()
      .run(30 * SECOND);
    expect(of(world, 'finding-opened').find(({ rule }) => rule === 'NoActivePollers').approximate).toBe(true);
    expect(ends(mend(world))[0].summary).toMatch(/ends after 3\d s; its start was not watched$/);
  });

  test('has an exact start in the first moments of a new deployment', () => {
    const world = new World();
    world.deploy('v1').wait('InvalidImageName');
    expect(of(world.look().run(), 'finding-opened')[0]).toMatchObject({ rule: 'PodsCannotStart', approximate: false });
  });
});

describe('queues of a build that was superseded before the first start', () => {
  function afterFailedGate(queues) {
    const world = settled({ queues: bothTypes('orders', 'refunds') }, new World().stopRollcall());
    world.resource.gateWorkflowType = 'Smoke';
    const v2 = world.deploy('v2', { queues }).start();
    for (const taskQueue of new Set(queues.map(({ name }) => name))) {
      const workflowId = gateWorkflowId(world.ref, 'v2', taskQueue);
      world.temporal.gates.set(workflowId, {
        ...newGateRun(workflowId, taskQueue, world.now),
        status: 'Failed',
        closedAt: world.now,
      });
    }
    world.run(20 * SECOND).deploy('v1');
    v2.scale(0);
    return world.run(20 * SECOND);
  }
  const queueChanges = (version) => version?.changes?.items.filter(({ area }) => area === 'queues') ?? [];

  test('are not told from the pollers that happen to be listed, and every gate run is found', () => {
    const world = afterFailedGate(bothTypes('orders', 'refunds'));
    const pollers = world.temporal.pollers.bind(world.temporal);
    world.temporal.pollers = (queue) =>
      pollers(queue).filter((each) => queue.name === 'orders' || each.buildId !== 'v2');
    // The queues answer before Temporal lists the version's own.
    const listed = world.temporal.queuesOf.get('v2');
    world.temporal.queuesOf.set('v2', []);
    world.startRollcall().temporal.queuesOf.set('v2', listed);
    world.run(3 * MINUTE);
    expect(
      world.views.flatMap(({ versions }) => queueChanges(versions.find(({ buildId }) => buildId === 'v2'))),
    ).toEqual([]);
    expect(
      world
        .version('v2')
        .gates.map(({ taskQueue }) => taskQueue)
        .sort(),
    ).toEqual(['orders', 'refunds']);
  });

  test('still show a queue that it did drop', () => {
    const world = afterFailedGate(bothTypes('orders')).startRollcall().run();
    expect(queueChanges(world.version('v2')).map(({ name, change }) => `${name} ${change}`)).toEqual([
      'refunds (activity) removed',
      'refunds (workflow) removed',
    ]);
  });
});
