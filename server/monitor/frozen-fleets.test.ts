import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Scope } from '@/lib/api/scope';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { toMoment } from '@/lib/history/moments';
import { refKey } from '@/lib/observation/ref';
import { emptyMemory } from '@/lib/scene/memory';
import { settled } from '@/lib/testing/world';
import { pack } from '../store/packing';
import { saveAll } from '../store/writes';
import { Archive } from './archive';
import { dashboardOf } from './assemble';
import { openStore, skipWithoutStore } from './testing/stores';
import { ViewCache } from './view-cache';

beforeEach(skipWithoutStore);

const { view, now: AT } = settled();
const cluster = (at, listing) => ({
  table: 'moments',
  subject: 'prod',
  build: '',
  at,
  body: { listing, sources: [], findings: [] },
});
const moment = (ref, at, health) => ({
  table: 'moments',
  subject: refKey(ref),
  build: '',
  at,
  body: toMoment({ ...view, ...ref, health }),
});
const healthsOf = ({ fleet }) => fleet.deployments.map(({ name, health }) => `${name} ${health}`);

/** Each deployment is healthy from `AT` on, and has a namespace of its name. */
async function begin(names, now = AT + HOUR) {
  const db = await openStore();
  const refs = names.map((name) => ({ cluster: 'prod', namespace: name, name }));
  const views = new ViewCache(null, () => now);
  for (const ref of refs) views.postDeployment({ ...view, ...ref }, true, false);
  const memories = refs.map((ref) => ({ table: 'deployments', deployment: refKey(ref), memory: emptyMemory }));
  await saveAll(db, [cluster(AT, 'synced'), ...memories, ...refs.map((ref) => moment(ref, AT, 'healthy'))]);
  return { db, refs, dashboard: dashboardOf(views, new Archive(db, () => 0), () => ['prod'], null) };
}

function moveClock(ms) {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + ms);
  onTestFinished(() => clock.mockRestore());
}

test('viewers of an instant share one fleet, and each gets only its own part', async () => {
  const { dashboard } = await begin(['bank', 'shop']);
  const part = await dashboard.fleetAt(AT, new Scope(['shop']));
  const [first, second] = await Promise.all([dashboard.fleetAt(AT), dashboard.fleetAt(AT)]);
  expect([part, first].map(healthsOf)).toEqual([['shop healthy'], ['bank healthy', 'shop healthy']]);
  expect(second.fleet).toBe(first.fleet);
  expect(part.fleet.deployments[0]).toBe(first.fleet.deployments[1]);
});

test.each([
  ['loose rows', 0],
  ['a pack', AT + HOUR],
])('another instant in %s unpacks only the deployments that differ', async (_, packBefore) => {
  const { db, refs, dashboard } = await begin(['bank', 'shop']);
  await saveAll(db, [moment(refs[1], AT + 10, 'critical')]);
  await pack(db, refKey(refs[1]), packBefore);
  const during = await dashboard.fleetAt(AT + 10);
  const before = await dashboard.fleetAt(AT + 9);
  expect(healthsOf(before)).toEqual(['bank healthy', 'shop healthy']);
  expect(healthsOf(await dashboard.fleetAt(AT + 11))).toEqual(['shop critical', 'bank healthy']);
  expect(before.fleet.deployments[0]).toBe(during.fleet.deployments[1]);
});

test('a row that is packed between two readings does not stand for the views that followed it', async () => {
  const { db, refs, dashboard } = await begin(['shop'], AT + 3 * DAY);
  await saveAll(db, [moment(refs[0], AT + 10, 'critical')]);
  await dashboard.fleetAt(AT);
  await pack(db, refKey(refs[0]), AT + DAY);
  expect(healthsOf(await dashboard.fleetAt(AT + 10))).toEqual(['shop critical']);
});

test('a recent instant soon shows a view that was stored late', async () => {
  const { db, refs, dashboard } = await begin(['shop'], AT + 5 * SECOND);
  await dashboard.fleetAt(AT + SECOND);
  await saveAll(db, [moment(refs[0], AT + 1, 'critical')]);
  moveClock(2 * SECOND);
  expect(healthsOf(await dashboard.fleetAt(AT + SECOND))).toEqual(['shop critical']);
});

test('an instant at which it turns out that nobody watched is unknown at once', async () => {
  const { db, refs, dashboard } = await begin(['shop']);
  await dashboard.fleetAt(AT + MINUTE);
  await saveAll(db, [cluster(AT + 1, 'unwatched'), moment(refs[0], AT + 1, 'unknown')]);
  expect(healthsOf(await dashboard.fleetAt(AT + MINUTE))).toEqual(['shop unknown']);
});

test('the event loop turns while a large fleet is read', async () => {
  const { dashboard } = await begin(Array.from({ length: 200 }, (_, index) => `app${index}`));
  let turns = 0;
  let turn = setImmediate(function count() {
    turns += 1;
    turn = setImmediate(count);
  });
  await dashboard.fleetAt(AT);
  clearImmediate(turn);
  expect(turns).toBeGreaterThanOrEqual(4);
});
