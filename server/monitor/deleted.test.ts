import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assess } from '@/lib/assess';
import { dormantUntil } from '@/lib/assess/deleted';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { asleep, withCandidate, withDraining } from '@/lib/testing/stories';
import { settled } from '@/lib/testing/world';
import { packer } from '../store/shelf';
import { Shelved } from './shelved';
import { Crowd } from './testing/crowd';

function inOutage() {
  const world = settled();
  world.build('v1').crashLoop();
  return world.run(MINUTE);
}

/** `v1` was pruned ten days ago, so it expires before the deployment does. */
function withPruned() {
  const world = withDraining();
  world.temporal.drain('v1');
  world.run().temporal.deleteVersion('v1');
  world.build('v1').deleteDeployment();
  world.builds.delete('v1');
  return world.run().skip(10 * DAY);
}

test('a deleted deployment that is seldom judged shows and records what one would that is judged at every look', () => {
  const from = fc.constantFrom(settled, withCandidate, withDraining, asleep, inOutage, withPruned);
  const leap = fc.constantFrom(SECOND, 15 * SECOND, 4 * MINUTE, 11 * MINUTE, HOUR, 41 * DAY);
  let skipped = 0;
  const play = (story, leaps) => {
    const world = story();
    let last = null;
    let wakesAt = null;
    world.judge = (observation, memory, settings, now) => {
      const whole = assess(observation, memory, settings, now);
      const isSkipped = world.deleted && wakesAt !== null && now < wakesAt;
      if (isSkipped) skipped++;
      else {
        last = assess(observation, last?.memory ?? memory, settings, now, packer);
        wakesAt = dormantUntil(observation, last, settings);
      }
      const view = new Shelved(() => last.memory, settings).complete(last.view);
      expect({ ...view, assessedAt: '' }).toEqual({ ...whole.view, assessedAt: '' });
      expect(isSkipped ? [] : last.events).toEqual(whole.events);
      return whole;
    };
    world.deleted = true;
    for (const ms of [SECOND, ...leaps]) world.skip(ms);
    world.deleted = false;
    world.run(30 * SECOND);
  };
  fc.assert(fc.property(from, fc.array(leap, { minLength: 2, maxLength: 6 }), play), { numRuns: 40 });
  expect(skipped).toBeGreaterThan(0);
});

async function crowdWith(world) {
  const crowd = await new Crowd(world.now).start();
  const change = async (how) => {
    how();
    crowd.show(['orders'], world.observe(), 'object');
    await crowd.pass();
  };
  const wait = async (times, ms) => {
    for (let time = 0; time < times; time++) await Object.assign(crowd, { now: crowd.now + ms }).pass();
  };
  await change(() => {});
  return { crowd, change, wait };
}

test('it is judged twice more in a day, keeps its versions packed, still opens whole, and can come back', async () => {
  const world = withDraining();
  const { crowd, change, wait } = await crowdWith(world);
  const { views } = crowd.parts;
  await change(() => Object.assign(world, { deleted: true }));
  const { versions } = views.deployment(world.ref);
  crowd.judged.length = 0;
  await wait(8, 15 * SECOND);
  await wait(24, HOUR);
  expect(crowd.judged).toHaveLength(2);
  expect(crowd.forgotten).toContain('orders');
  expect(views.fleet().deployments).toMatchObject([{ deletedAt: expect.any(String), builds: ['v2', 'v1'] }]);
  expect(views.verdict(world.ref).versions).toEqual([]);
  expect(views.deployment(world.ref).versions).toEqual(versions);
  expect((await crowd.parts.dashboard.deploymentAt(world.ref, crowd.now)).deployment.versions).toEqual(versions);

  world.skip(crowd.now - world.now);
  crowd.now = world.now;
  await change(() => Object.assign(world, { deleted: false }).run());
  expect(views.verdict(world.ref)).toMatchObject({ deletedAt: null, rollout: { current: 'v2' } });
});

test('one that cannot be seen is not forgotten', async () => {
  const world = settled();
  const { crowd, change, wait } = await crowdWith(world);
  await change(() => Object.assign(Object.assign(world, { deleted: true }).coverage, { workerDeployments: 'failed' }));
  await wait(4, 15 * SECOND);
  expect([crowd.judged.length, crowd.forgotten]).toEqual([6, []]);
});
