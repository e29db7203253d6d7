import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { drill, withCandidate, withDraining } from '../testing/stories';
import { settled } from '../testing/world';
import { assess } from '.';

function planOf(world) {
  let plan = null;
  world.judge = (...given) => {
    const assessment = assess(...given);
    plan = assessment.plan;
    return assessment;
  };
  world.lookAtKubernetes();
  return plan;
}

function changed(change, ms) {
  const world = settled();
  change(world.build('v1'), world);
  return world.run(ms);
}

describe('readings that repeat the last', () => {
  test.each([
    ['a current version', settled],
    ['a current and a draining version', withDraining],
  ])('are no news to %s', (_, story) => {
    expect(planOf(story()).calmPollAgeMs).toBe(75 * SECOND);
  });

  test.each([
    ['a rollout', withCandidate],
    ['a pod that has just gone', () => changed((v1) => v1.scale(0).scale(1), 5 * SECOND)],
    ['an outage', () => changed((v1) => v1.set({ frozen: true }), 3 * MINUTE)],
    ['Temporal being away', () => changed((_, world) => Object.assign(world, { temporalDown: true }), MINUTE)],
  ])('are judged during %s', (_, story) => {
    expect(planOf(story()).calmPollAgeMs).toBeUndefined();
  });
});

test('a queue is read often only once its last poll nears the timeout', () => {
  const world = changed((v1) => v1.set({ pollEveryMs: 0 }), 15 * SECOND);
  world.build('v1').set({ frozen: true });
  expect(planOf(world.run(MINUTE)).queues[0].pace).toBe('normal');
  expect(planOf(world.skip(20 * SECOND)).queues[0].pace).toBe('urgent');
  expect(world.badge().state).toBe('polling');
});

describe('a pruned version that no fact names', () => {
  function pruned() {
    const world = settled();
    for (const step of drill(world, 'status first')) step();
    world.skip(HOUR).run();
    let last = null;
    world.judge = (...given) => {
      last = given;
      return assess(...given);
    };
    world.lookAtKubernetes();
    return last;
  }
  const v1 = ({ versions }) => versions.find(({ buildId }) => buildId === 'v1');

  test('keeps the identical memory and view', () => {
    const [observation, memory, settings, now] = pruned();
    const first = assess(observation, memory, settings, now);
    const second = assess(observation, first.memory, settings, now + SECOND);
    expect(v1(first.view).phase).toBe('pruned');
    expect(v1(second.memory)).toBe(v1(memory));
    expect(v1(second.view)).toBe(v1(first.view));
  });

  test('is judged as one that is named', () => {
    const [observation, memory, settings, now] = pruned();
    const versionQueues = [...observation.temporal.versionQueues, { readAt: now, buildId: 'v1', queues: [] }];
    const named = assess(
      { ...observation, temporal: { ...observation.temporal, versionQueues } },
      memory,
      settings,
      now,
    );
    expect(v1(named.memory)).not.toBe(v1(memory));
    expect(assess(observation, memory, settings, now)).toEqual(named);
  });

  test("follows a change of Temporal's UI", () => {
    const [observation, memory, settings, now] = pruned();
    assess(observation, memory, settings, now);
    const moved = { ...observation, temporal: { ...observation.temporal, uiUrl: 'https://moved.example' } };
    expect(v1(assess(moved, memory, settings, now).view).taskQueues[0].url).toContain('moved.example');
  });
});
