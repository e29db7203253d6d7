import { expect, test } from 'vitest';
import { SECOND } from '@/lib/format/time';
import { settled } from '@/lib/testing/world';
import { Crowd } from './testing/crowd';

const others = Array.from({ length: 250 }, (_, index) => `worker-${index}`);
const all = [...others, 'last'];

const world = settled();
const healthy = structuredClone(world.observe());
world.build('v1').crashLoop();
const crashing = world.tick().observe();

async function settledCrowd() {
  const crowd = await new Crowd(world.now).start();
  crowd.show(all, healthy, 'cluster');
  await crowd.settle();
  return crowd;
}

const healthOf = (crowd, name) => crowd.parts.views.verdict({ ...world.ref, name })?.health;

test.each([
  ['are due for a recheck', (crowd) => Object.assign(crowd, { now: crowd.now + 15 * SECOND }).pass()],
  ['have new readings', (crowd) => crowd.show(all, healthy, 'reading')],
  ['hear of the controller', (crowd) => crowd.show(all, healthy, 'cluster')],
  [
    'are red, and their pods restart',
    async (crowd) => {
      crowd.show(others, crashing, 'object');
      await crowd.settle();
      crowd.show(others, crashing, 'object');
    },
  ],
])('a crash loop is red after one pass, while hundreds of deployments %s', async (_, occupy) => {
  const crowd = await settledCrowd();
  await occupy(crowd);
  expect(healthOf(crowd, 'last')).toBe('healthy');
  crowd.show(['last'], crashing, 'object');
  expect(await crowd.pass()).toHaveLength(100);
  expect(healthOf(crowd, 'last')).toBe('critical');
});

test('a crash loop overtakes a first list, which counts as loading until all of it is judged', async () => {
  const crowd = await new Crowd(world.now).start();
  crowd.show(all, healthy, 'cluster');
  crowd.show(['last'], crashing, 'object');
  await crowd.pass();
  expect([healthOf(crowd, 'last'), crowd.parts.views.status().listing]).toEqual(['critical', 'loading']);
  await crowd.settle();
  expect(crowd.judged.toSorted()).toEqual(all.toSorted());
  crowd.now += SECOND;
  await crowd.pass();
  expect(crowd.parts.views.status().listing).toBe('synced');
});

test('changes that never stop keep no deployment from its recheck', async () => {
  const crowd = await settledCrowd();
  crowd.now += 15 * SECOND;
  crowd.judged.length = 0;
  for (let pass = 0; pass < 4; pass++) {
    crowd.show(others.slice(0, 120), healthy, 'object');
    await crowd.pass();
  }
  expect(crowd.judged).toContain('last');
});

test('a pass of slow verdicts ends early, and not every pass judges the cluster of a large fleet', async () => {
  const crowd = await settledCrowd();
  crowd.verdictMs = 10;
  crowd.show(others.slice(0, 6), healthy, 'reading');
  expect([(await crowd.pass()).length, (await crowd.pass()).length]).toEqual([3, 3]);
  const before = crowd.clusterVerdicts;
  await crowd.pass();
  expect(crowd.clusterVerdicts).toBe(before);
  crowd.now += SECOND / 2;
  await crowd.pass();
  expect(crowd.clusterVerdicts).toBe(before + 1);
});
