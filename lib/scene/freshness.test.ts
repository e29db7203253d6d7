import { describe, expect, test } from 'vitest';
import { assess } from '../assess';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { ramping, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { OVER_BUDGET } from './freshness';

const stretched = { queueIntervalMs: HOUR, routingIntervalMs: HOUR, visibilityIntervalMs: HOUR };

/** Judges the world with one kind of reading as old as given, and the others new. */
function withOld(world, kind, ageMs, facts = stretched, extra = {}) {
  const observation = world.observe();
  const age = (reading) => ({ ...reading, readAt: world.now - ageMs, ...extra });
  const old = observation.temporal[kind];
  const temporal = { ...observation.temporal, ...facts, [kind]: Array.isArray(old) ? old.map(age) : age(old) };
  return world.feed({ ...observation, temporal }).view;
}

function saturated() {
  const world = settled();
  world.build('v1').set({ saturated: true, heartbeats: true });
  return world.run(2 * MINUTE);
}

describe.each([
  ['routing', settled],
  ['queues', settled],
  ['heartbeats', saturated],
])('however far the budget stretches, green rests on %s', (kind, story) => {
  test('of three minutes ago', () => {
    expect(withOld(story(), kind, 3 * MINUTE).health).toBe('healthy');
  });

  test('of no earlier, and the verdict blames our own budget', () => {
    const view = withOld(story(), kind, 3 * MINUTE + 1);
    expect(view).toMatchObject({ health: 'unknown', findings: [] });
    expect(view.verdict).toContain(OVER_BUDGET);
  });
});

test.each([
  [3 * MINUTE, 'alike', 'does no worse'],
  [3 * MINUTE + 1, 'unknown', OVER_BUDGET],
])('a comparison on counts that are %i ms old is %s', (ageMs, verdict, words) => {
  const world = ramping(50).run(5 * MINUTE);
  const observation = world.observe();
  const work = { ...observation.temporal.work, intervalMs: HOUR };
  work.reading = { ...work.reading, readAt: world.now - ageMs };
  const { view } = world.feed({ ...observation, temporal: { ...observation.temporal, work } });
  expect(view.comparison).toMatchObject({ verdict, summary: expect.stringContaining(words) });
});

test("a failure of Temporal's is not blamed on the budget", () => {
  const problem = { kind: 'timeout', detail: 'Deadline exceeded', sinceAt: 0 };
  expect(withOld(settled(), 'routing', 4 * MINUTE, { ...stretched, problem }).blind).toBe('Temporal does not answer');
});

test.each([
  [170 * SECOND, 10 * SECOND, null],
  [170 * SECOND, 50 * SECOND, 'Waiting for Temporal'],
  [190 * SECOND, 10 * SECOND, OVER_BUDGET],
])('a routing described %i ms ago and confirmed %i ms ago leaves the blind spot %s', (ageMs, confirmedMs, blind) => {
  const world = settled();
  expect(withOld(world, 'routing', ageMs, {}, { confirmedAt: world.now - confirmedMs }).blind).toBe(blind);
});

test('a longer poll interval allows older readings', () => {
  const world = settled({}, new World({ pollIntervalMs: 2 * MINUTE }));
  expect([5, 7].map((minutes) => withOld(world, 'routing', minutes * MINUTE).blind)).toEqual([null, OVER_BUDGET]);
});

function lastAssessment(world, look = () => world.lookAtKubernetes()) {
  let last = null;
  world.judge = (...given) => {
    last = assess(...given);
    return last;
  };
  look();
  return last;
}

test('the verdict is judged again the moment that its evidence is too old', () => {
  const world = settled();
  const { recheckAt } = lastAssessment(world, () => withOld(world, 'routing', 175 * SECOND));
  expect(recheckAt).toBe(world.now + 5 * SECOND + 1);
});

function neverStarted() {
  const world = new World();
  world.deploy('v1');
  return world.run(5 * MINUTE);
}

function justRouted() {
  const world = withDraining();
  world.statusFrozen = true;
  world.skip(10 * SECOND).temporal.promote('v1');
  return world.run(5 * SECOND);
}

test.each([
  ['at rest', settled, { routing: 'rare', unstarted: false }],
  ['with a draining version', withDraining, { routing: 'rare', unstarted: false }],
  ['in a rollout', withCandidate, { routing: expect.stringMatching(/urgent|normal/), unstarted: false }],
  ['just after a change of routing', justRouted, { routing: 'normal', unstarted: false }],
  ['whose worker never polled', neverStarted, { unstarted: true }],
])('the plan of a deployment %s', (_, story, plan) => {
  expect(lastAssessment(story()).plan).toMatchObject(plan);
});
