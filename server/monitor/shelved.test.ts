import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { assess } from '@/lib/assess';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { refKey } from '@/lib/observation/ref';
import { bothTypes } from '@/lib/testing/objects';
import { settled, World } from '@/lib/testing/world';
import { RemoteCluster } from '../replicas/remote-cluster';
import { parseMemory } from '../store/parse';
import { packer } from '../store/shelf';
import { Shelved } from './shelved';
import { Rig } from './testing/rig';
import { skipWithoutStore } from './testing/stores';
import { ViewCache } from './view-cache';

beforeEach(skipWithoutStore);

const idsOf = ({ versions }) => versions.map(({ buildId }) => buildId);

function prune(world, id) {
  world.temporal.deleteVersion(id);
  world.build(id).deleteDeployment();
  world.builds.delete(id);
  world.run(15 * SECOND).skip(HOUR);
}

function rollOut(world, id, old, worker = {}) {
  world.deploy(id, worker).start();
  world.run().temporal.promote(id);
  world.run().skip(2 * MINUTE);
  world.temporal.drain(old);
  prune(world.run(), old);
}

function giveUp(world, id, current) {
  world.deploy(id).start();
  world.run().deploy(current);
  prune(world.run(), id);
}

function strand(world, id) {
  const observe = world.observe.bind(world);
  const leftovers = { pinnedBuilds: [id], stranded: [], unpinned: [], intervalMs: MINUTE };
  world.observe = () => ({ ...observe(), temporal: { ...observe().temporal, leftovers } });
}

/** `v7` is current, and the six before it are pruned. */
function withPast(world, workers = {}) {
  for (let next = 2; next <= 7; next++) rollOut(world, `v${next}`, `v${next - 1}`, workers[`v${next}`]);
  return world.run(30 * SECOND);
}

/** Judges every observation with a shelf and without, and returns the way to the last view with one. */
function compared(world) {
  let last = null;
  world.judge = (observation, memory, settings, now) => {
    const whole = assess(observation, memory, settings, now);
    last = assess(observation, last?.memory ?? null, settings, now, packer);
    const view = new Shelved(() => last.memory, settings).complete(last.view);
    expect([view, last.events, last.plan]).toEqual([whole.view, whole.events, whole.plan]);
    return whole;
  };
  settled({}, world);
  return () => last.view;
}

test.each([
  ['nothing more happens', () => {}, ['v7', 'v6', 'v5']],
  ['an old build comes back', (world) => rollOut(world, 'v2', 'v7'), ['v7', 'v6', 'v2', 'v1']],
  ['the last build comes back', (world) => rollOut(world, 'v6', 'v7'), ['v7', 'v6', 'v5']],
  [
    'builds that never served follow',
    (world) => {
      for (const id of ['x1', 'x2', 'x3']) giveUp(world, id, 'v7');
    },
    ['x3', 'x2', 'v7', 'v6'],
  ],
  ['workflows turn up on an old build', (world) => strand(world, 'v2'), ['v7', 'v6', 'v5', 'v2', 'v1']],
  ['retention ends', (world) => world.skip(90 * DAY - 4 * HOUR).run(), ['v7', 'v6', 'v5']],
  ['it is deleted', (world) => Object.assign(world, { deleted: true }), []],
])('older pruned versions are not judged, and no verdict differs when %s', (_, change, judged) => {
  const world = new World();
  const view = compared(world);
  change(withPast(world));
  world.skip(15 * MINUTE).run(30 * SECOND);
  expect(idsOf(view())).toEqual(judged);
});

test('the last build to poll a queue that was dropped is still judged', () => {
  const world = new World();
  const view = compared(world);
  withPast(world, { v2: { queues: bothTypes('orders', 'refunds') } });
  expect(idsOf(view())).toEqual(['v7', 'v6', 'v5', 'v2']);
});

test('shelved versions are served live and frozen, outlast a restart and a sweep, and are not written again', async () => {
  const world = new World();
  const rig = await new Rig(world).start();
  withPast(settled({}, world));
  await rig.catchUp();
  const { ref } = world;
  const [pruned, builds] = [world.view.versions.slice(1), idsOf(world.view)];
  const rowsOfV1 = () => rig.database.db.selectFrom('moments').select('at').where('build', '=', 'v1').execute();
  const written = await rowsOfV1();

  await rig.crashAndStart();
  const { dashboard } = rig.parts;
  expect(idsOf(dashboard.verdict(ref))).toEqual(['v7', 'v6', 'v5']);
  expect((await dashboard.deployment(ref)).versions.slice(1)).toEqual(pruned);
  expect(dashboard.fleet().deployments[0].builds).toEqual(builds);

  rollOut(world, 'v8', 'v7');
  await rig.catchUp();
  expect(await rowsOfV1()).toEqual(written);
  await rig.sweep();
  const frozen = await dashboard.deploymentAt(ref, world.now);
  expect(frozen.deployment.versions.slice(2)).toEqual(pruned);
  expect(frozen.deployment.builds).toBeUndefined();
  expect(rig.parts.views.comparison(ref, 'v2')).toMatchObject({ buildId: 'v2', against: 'v1' });
});

test("the activity asks once for the comparisons of a page, and gives each to its build's last try", async () => {
  const world = new World();
  const rig = await new Rig(world).start();
  rollOut(withPast(settled({}, world)), 'v3', 'v7');
  await rig.catchUp();
  const { dashboard, views } = rig.parts;
  const asked = vi.spyOn(views, 'comparison');
  const page = async (limit) => (await dashboard.activity({ from: world.now - DAY, to: world.now, limit })).entries;
  await page(2);
  await page(2);
  expect(asked.mock.calls.map(([, build]) => build)).toEqual(['v3', 'v7']);

  expect(idsOf(dashboard.verdict(world.ref))).not.toContain('v4');
  const compared = (await page(50)).map(({ buildId, verdict }) => [buildId, verdict !== null]);
  expect(compared.filter(([build]) => ['v3', 'v4'].includes(build))).toEqual([
    ['v3', true],
    ['v4', true],
    ['v3', false],
  ]);
});

test.each([
  ['speaks', 0],
  ['is silent', HOUR],
])('a follower whose leader %s shows the shelved versions, which its row leaves out', (_, silentForMs) => {
  const world = withPast(settled());
  const { ref, settings, now } = world;
  const shelving = assess(world.observe(), world.memory, settings, now, packer);
  const { view, memory } = assess(world.observe(), shelving.memory, settings, now, packer);
  expect(idsOf(view)).toEqual(['v7', 'v6', 'v5']);
  const views = new ViewCache(null, () => now);
  const follower = new RemoteCluster({ views, settings, timing: { silentMs: MINUTE } }, ref.cluster);
  const row = { subject: refKey(ref), revision: 1, verdict: { view, listed: true }, memory: JSON.stringify(memory) };
  follower.update({ term: 'a', revision: 1, silentForMs, aliveAt: null }, performance.now(), [row], true);
  expect(views.deployment(ref).versions.slice(1)).toEqual(world.view.versions.slice(1));

  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  expect(['v2', 'v3', 'v4'].map((build) => views.comparison(ref, build).against)).toEqual(['v1', 'v2', 'v3']);
  expect(parse.mock.calls.filter(([json]) => json === row.memory)).toHaveLength(0);
});

test('a damaged shelf costs only the versions on it, and is reported', () => {
  const world = withPast(settled());
  const { memory } = assess(world.observe(), world.memory, world.settings, world.now, packer);
  expect(parseMemory(memory)).toEqual({ memory, isDamaged: false });
  const { shelf, ...rest } = memory;
  const damaged = { ...memory, shelf: { ...shelf, packed: shelf.packed.slice(0, -20) } };
  expect(parseMemory(damaged)).toEqual({ memory: rest, isDamaged: true });
});
