// Seeded ramps, judged every 5 s. The manual quotes these figures.
import { expect, test } from 'vitest';
import { seeded } from '../testing/work';
import { isWorse } from './worse';

const LOOKS = (20 * 60) / 5;
const RAMPS = 10_000;

/** Plays a ramp until the new build is called worse. Returns the counts at that look, or null. */
function ramp(random, { perLook, percentageAt, rateOf, looks = LOOKS }) {
  const [newer, older] = ['new', 'old'].map((buildId) => ({ buildId, failed: 0, runs: 0, unit: 'runs', weight: 1 }));
  const figures = (runs) => ({ kinds: { workflows: { runs } } });
  const stretch = { topRamp: 0, promotedAt: null };
  const pair = { stretch, basis: 'same-stretch', newer: figures(newer), older: figures(older) };
  for (let look = 0; look < looks; look++) {
    stretch.topRamp = percentageAt(look);
    for (let run = Math.floor(perLook + random()); run > 0; run--) {
      const build = random() * 100 < stretch.topRamp ? newer : older;
      build.runs++;
      if (random() < rateOf(build.buildId, look)) build.failed++;
    }
    if (isWorse('workflows', pair)) return { newer: newer.runs, older: older.runs };
  }
  return null;
}

function ramps(seed, count, describe) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => ramp(random, describe(random)));
}

const stepped = (look) => (look < 80 ? 10 : look < 160 ? 25 : 50);
/** From one run in 10 s to two a second. */
const anyTraffic = (random) => 0.5 * 20 ** random();

test('builds that fail alike, at up to 30%, are called worse in at most 10 of 10,000 ramps', () => {
  const results = ramps(1, RAMPS, (random) => {
    const rate = 0.3 * random();
    return { perLook: anyTraffic(random), percentageAt: stepped, rateOf: () => rate };
  });
  expect(results.filter(Boolean).length).toBeLessThanOrEqual(10);
  expect(results.filter(Boolean).length).toMatchInlineSnapshot(`0`);
});

test('nor when a dependency fails for both in the middle of the ramp', () => {
  const results = ramps(2, 1000, (random) => {
    const [from, rate] = [LOOKS * random(), random()];
    return { perLook: anyTraffic(random), percentageAt: stepped, rateOf: (_, look) => (look > from ? rate : 0.01) };
  });
  expect(results.filter(Boolean).length).toBeLessThanOrEqual(1);
  expect(results.filter(Boolean).length).toMatchInlineSnapshot(`0`);
});

test('a rise from 1% to 20% is caught within 200 runs of each build in 95% of ramps', () => {
  const results = ramps(3, 2000, () => ({
    perLook: 5,
    percentageAt: () => 50,
    rateOf: (id) => (id === 'new' ? 0.2 : 0.01),
  }));
  const share = results.filter((runs) => runs && Math.max(runs.newer, runs.older) <= 200).length / results.length;
  expect(share).toBeGreaterThanOrEqual(0.95);
  expect(share).toMatchInlineSnapshot(`0.9675`);
});

test.each([
  [10, { median: 5, inTime: 1 }],
  [50, { median: 8, inTime: 0.9925 }],
])('total failure is caught within 15 runs, in a ramp at %i percent', (percentage, figures) => {
  const rateOf = (id) => (id === 'new' ? 1 : 0.01);
  const results = ramps(4, 2000, () => ({ perLook: 1, percentageAt: () => percentage, rateOf }));
  const runs = results.map((each) => each?.newer ?? Infinity).sort((a, b) => a - b);
  const inTime = runs.filter((count) => count <= 15).length / runs.length;
  expect(inTime).toBeGreaterThanOrEqual(0.99);
  expect({ median: runs[runs.length / 2], inTime }).toEqual(figures);
});
