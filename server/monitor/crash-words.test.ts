import { beforeEach, expect, test } from 'vitest';
import { DAY, MINUTE } from '@/lib/format/time';
import { crashLog } from '@/lib/testing/crash-logs';
import { settled, World } from '@/lib/testing/world';
import { Rig } from './testing/rig';
import { skipWithoutStore } from './testing/stores';

beforeEach(skipWithoutStore);

const WORDS = 'FATAL: password authentication failed for user "cart"';
const crashIn = ({ findings }) => findings.find(({ rule }) => rule === 'PodsCrashing')?.crash;

async function crashing(crashLogs) {
  const world = new World();
  const rig = await new Rig(world).start();
  settled({}, world).crashLogs = crashLogs;
  world.build('v1').crashLoop();
  world.run(10 * MINUTE);
  return { world, rig: await rig.catchUp() };
}

test("a crash's words are frozen as soon as they are read, and outlive a restart of Rollcall and the pod", async () => {
  const { world, rig } = await crashing([]);
  world.crashLogs = [crashLog(`connecting\n${WORDS}\n`, world.now)];
  const at = world.skip(100).now;
  const crash = crashIn(world.view);
  await rig.catchUp();

  await rig.crashAndStart();
  world.crashLogs = [];
  world.run();
  await rig.catchUp();
  expect(crashIn(await rig.parts.dashboard.deployment(world.ref))).toEqual(crash);

  world.build('v1').scale(0);
  world.run();
  await rig.catchUp();
  expect(crashIn(await rig.parts.dashboard.deployment(world.ref))).toBeUndefined();
  const { deployment } = await rig.parts.dashboard.deploymentAt(world.ref, at);
  expect(crashIn(deployment)).toMatchObject({ quote: WORDS, output: { lines: ['connecting', WORDS] } });
});

test('a loop adds no row for its words, and packs hold them about once', async () => {
  const logAt = (time) =>
    `${Array.from({ length: 40 }, (_, line) => `${time} step ${(time * (line + 7)).toString(36).repeat(8)}`).join('\n')}\n${WORDS}\n`;
  const stored = async (isRead) => {
    const { world, rig } = await crashing(isRead ? [crashLog(logAt(1), 1)] : undefined);
    for (let restart = 0; restart < 30; restart++) {
      world.build('v1').crashLoop();
      if (isRead) world.crashLogs = [crashLog(logAt(world.now), world.now)];
      world.skip(MINUTE);
    }
    await rig.catchUp();
    const rows = await rig.count('moments');
    await rig.suspend(10 * DAY);
    await rig.sweep();
    const packs = await rig.database.db.selectFrom('moments').select('body').execute();
    return { rows, bytes: packs.reduce((sum, { body }) => sum + body.byteLength, 0) };
  };
  const [without, read] = [await stored(false), await stored(true)];
  expect(read.rows).toBe(without.rows);
  expect(read.bytes - without.bytes).toBeLessThan(2400);
});
