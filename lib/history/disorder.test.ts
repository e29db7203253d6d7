import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assess } from '../assess';
import { iso, MINUTE, SECOND } from '../format/time';
import { cut } from '../testing/objects';
import { Rollouts } from '../testing/rollouts';
import { seeded } from '../testing/work';
import { World } from '../testing/world';

const LIVE_MS = 10 * SECOND;
const CALM_MS = 90 * SECOND;
const routingSteps = ['ramping', 'current', 'draining'];

/** What reaches Rollcall, and when. Each source loses, delays and repeats what it sends, so they also overtake it. */
function deliveries({ frames }, random, { delayMs, restarts }) {
  const endAt = frames.at(-1).at;
  const all = frames.flatMap(({ at, reading, resource, workloads }, index) => {
    const copies = (isSent, delivery) =>
      Array.from({ length: isSent ? 1 + Number(delayMs > 0 && random(0, 4) === 0) : 0 }, () => ({
        at: at + random(0, random(0, 2) === 0 ? delayMs : delayMs / 20),
        ...delivery,
      }));
    const isNews = (field, value) => JSON.stringify(value) !== JSON.stringify(frames[index - 1]?.[field]);
    return [
      ...(isNews('workloads', workloads) ? [{ at, workloads }] : []),
      ...copies(isNews('resource', resource), { resource }),
      ...copies(delayMs === 0 || random(0, 2) === 0, { reading }),
    ];
  });
  for (const keepsMemory of restarts) {
    const at = random(frames[0].at, endAt);
    all.push({ at, stop: true }, { at: at + random(1, 60 * SECOND), start: { keepsMemory } });
  }
  const { reading, resource } = frames.at(-1);
  for (const at of [endAt + CALM_MS, endAt + 2 * CALM_MS])
    all.push({ at, resource, reading: { ...reading, readAt: at } });
  return all.sort((a, b) => a.at - b.at);
}

/** Calls `check` with the timeline after every delivery, and returns the last one. */
function watch(rollouts, inbox, check) {
  let world = new World();
  const base = world.observe();
  const seen = { resource: null, reading: null, workloads: [] };
  let isRunning = true;
  for (const { at, stop, start, ...news } of inbox) {
    Object.assign(seen, news);
    world.now = at;
    if (stop) world.stopRollcall();
    if (start && !isRunning) {
      const { resource } = rollouts.frames.findLast((frame) => frame.at <= at);
      Object.assign(seen, { resource, reading: null });
      world = start.keepsMemory ? world.resume() : Object.assign(new World(), { now: at });
    }
    isRunning = start ? true : isRunning && !stop;
    if (!isRunning || !seen.resource) continue;
    let recorded = 0;
    world.judge = (...facts) => {
      const assessment = assess(...facts);
      recorded = assessment.events.length;
      return assessment;
    };
    world.feed({
      ...base,
      kubernetes: { ...base.kubernetes, resource: seen.resource, workloads: seen.workloads },
      temporal: { ...base.temporal, routing: seen.reading },
    });
    if (recorded > 0) check(stepsOf(world));
  }
  return stepsOf(world);
}

function stepsOf(world) {
  return world
    .timeline()
    .filter(({ kind }) => ['pending', ...routingSteps, 'deprecated', 'pruned'].includes(kind))
    .map(({ buildId, kind, summary, percentage, at, approximate }) => {
      const step = kind === 'deprecated' ? (summary.includes('drained') ? 'drained' : 'superseded') : kind;
      return { buildId, step, percentage: percentage ?? undefined, at: Date.parse(at), approximate };
    });
}

const isSameStep = (shown, real) =>
  shown.buildId === real.buildId &&
  shown.step === real.step &&
  (shown.percentage === undefined || shown.percentage === real.percentage);

/** The first step that did not happen, not in that order, or not at the time that it states without a mark. */
function firstFalse(timeline, { steps, registrations }, delayMs) {
  const matched = new Map();
  return timeline.find((shown) => {
    // Only Kubernetes shows the other steps, and nothing tells how late its watch is.
    const lateMs = LIVE_MS + (routingSteps.includes(shown.step) ? 0 : delayMs);
    // A build whose Deployment is gone is dated by Temporal's first sight of it.
    const isRegistration = shown.step === 'pending' && registrations.includes(shown.at);
    const place = steps.findIndex(
      (real, index) =>
        index > (matched.get(shown.buildId) ?? -1) &&
        isSameStep(shown, real) &&
        (shown.approximate || isRegistration || (shown.at >= cut(real.at) && shown.at <= real.at + lateMs)),
    );
    matched.set(shown.buildId, place);
    return place < 0;
  });
}

function describeSteps(steps, buildId) {
  return steps
    .filter((each) => each.buildId === buildId)
    .map((each) => `${each.step} ${each.percentage ?? ''} ${each.approximate ? '~' : ''}${iso(each.at).slice(14)}`)
    .join('\n  ');
}

function play(seed, strategy, network) {
  const next = seeded(seed);
  const random = (least, most) => least + Math.floor(next() * (most - least + 1));
  const rollouts = new Rollouts(random, strategy, random(2, 6));
  const timeline = watch(rollouts, deliveries(rollouts, random, network), (steps) => {
    const wrong = firstFalse(steps, rollouts, network.delayMs);
    if (!wrong) return;
    const [shown, real] = [steps, rollouts.steps].map((each) => describeSteps(each, wrong.buildId));
    throw new Error(`${wrong.buildId} ${wrong.step} at ${iso(wrong.at)} is false:\n  ${shown}\nIn fact:\n  ${real}`);
  });
  const lacks = (real) =>
    !timeline.some((shown) => isSameStep(shown, real) && shown.at === real.at && !shown.approximate);
  return { rollouts, lacks };
}

const seeds = fc.noShrink(fc.noBias(fc.integer({ min: 1 })));
const runs = { seed: 1, numRuns: Number(process.env.ROLLCALL_PROPERTY_RUNS ?? 40) };

describe.each(['AllAtOnce', 'Progressive'])(
  'random rollouts and rollbacks, %s',
  { timeout: 10 * MINUTE },
  (strategy) => {
    test('late, repeated and reordered readings and restarts invent no step, and lose none that Temporal still tells', () => {
      const network = fc.record({
        delayMs: fc.constantFrom(2 * SECOND, 20 * SECOND, 60 * SECOND),
        restarts: fc.array(fc.boolean(), { maxLength: 3 }),
      });
      const property = fc.property(seeds, network, (seed, chosen) => {
        const { rollouts, lacks } = play(seed, strategy, chosen);
        const told = rollouts.frames.at(-1).reading.versions.flatMap(({ buildId, ...summary }) => [
          { buildId, step: 'current', at: summary.lastCurrentAt },
          { buildId, step: 'draining', at: summary.lastDeactivatedAt },
          { buildId, step: 'drained', at: summary.drainedAt },
        ]);
        expect(told.filter((real) => real.at !== null && lacks(real))).toEqual([]);
      });
      fc.assert(property, runs);
    });

    test("with prompt readings, every change of routing is there at Temporal's time", () => {
      const property = fc.property(seeds, (seed) => {
        const { rollouts, lacks } = play(seed, strategy, { delayMs: 0, restarts: [] });
        expect(rollouts.steps.filter((real) => routingSteps.includes(real.step) && lacks(real))).toEqual([]);
      });
      fc.assert(property, { ...runs, numRuns: 6 });
    });
  },
);
