import { beforeEach, expect, test } from 'vitest';
import { MINUTE, SECOND } from '@/lib/format/time';
import { findReport } from '@/lib/report/find';
import { withCandidate } from '@/lib/testing/stories';
import { settled, World } from '@/lib/testing/world';
import { Rig } from './testing/rig';
import { skipWithoutStore } from './testing/stores';

beforeEach(skipWithoutStore);

test.each([20 * SECOND, MINUTE])('the share of traffic has a gap for %i ms of unreadable routing', async (ms) => {
  const world = new World();
  const rig = await new Rig(world).start();
  withCandidate({}, settled({}, world)).temporal.promote('v2');
  const promotedAt = world.now;
  world.temporalDown = true;
  world.run(ms).temporalDown = false;
  world.run();
  await rig.catchUp();
  const { versions } = await rig.parts.dashboard.samples(world.ref, promotedAt + 10 * SECOND, world.now);
  const shares = versions.map(({ buildId, samples }) => [
    buildId,
    [...new Set(samples.map((each) => each.trafficPercentage))],
  ]);
  expect(Object.fromEntries(shares)).toEqual({ v1: [null, 0], v2: [null, 100] });
});

test('the report of a rollout from a moment before the history claims no quiet for it', async () => {
  const world = new World().stopRollcall();
  world.deploy('v1').start();
  world.run().temporal.promote('v1');
  const rig = await new Rig(world.run(20 * SECOND)).start();
  world.startRollcall();
  await rig.catchUp();
  const { report } = await findReport(rig.parts.dashboard, { ...world.ref, buildId: 'v1' }, new URLSearchParams());
  const empty = Object.fromEntries(report.sections.map((section) => [section.title, section.empty]));
  expect(empty.Findings).toMatch(/^Not known for the time before Rollcall’s history/);
  expect(empty['Not watched']).toMatch(/^Everything before 2026-01-05 09:00:25/);
});
