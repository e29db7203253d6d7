import { beforeEach, expect, test, vi } from 'vitest';
import { restrictDashboard } from '@/lib/access/dashboard';
import { findActivity } from '@/lib/activity/find';
import { Scope } from '@/lib/api/scope';
import { assess } from '@/lib/assess';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { refKey } from '@/lib/observation/ref';
import { defaultSettings } from '@/lib/settings/settings';
import { controller, crashing, installed, managerPod, seen } from '@/lib/testing/platform';
import { World } from '@/lib/testing/world';
import { assemble } from './assemble';
import { silentLog } from './testing/rig';
import { openStore, skipWithoutStore } from './testing/stores';

beforeEach(skipWithoutStore);

/** Two teams' deployments in one cluster, on one clock. */
async function begin() {
  const names = ['shop/orders', 'shop/carts', 'bank/ledger'].map((key) => key.split('/'));
  const worlds = names.map(([namespace, name]) => new World({}, { cluster: 'prod', namespace, name }));
  const observed = new Map();
  for (const world of worlds) {
    world.resource.owner = world.ref.name === 'carts' ? null : `${world.ref.namespace}-team`;
    world.judge = (observation, ...rest) => {
      observed.set(refKey(world.ref), observation);
      return assess(observation, ...rest);
    };
  }
  const cluster = { observation: installed('1.12.0') };
  let changed = (_) => undefined;
  const feed = {
    cluster: 'prod',
    start: (onChange) => {
      changed = onChange;
    },
    covers: () => true,
    follow: () => undefined,
    observe: (ref) => observed.get(refKey(ref)),
    observeCluster: () => cluster.observation,
  };
  const db = await openStore();
  const now = () => Math.max(...worlds.map((world) => world.now));
  const { monitor, dashboard } = assemble({
    feeds: [feed],
    db,
    settings: defaultSettings,
    log: silentLog,
    now,
    publicUrl: null,
  });
  await monitor.start(() => undefined);
  async function run(...leaps) {
    for (const ms of leaps) {
      for (const world of worlds) changed(world.skip(ms).ref);
      await monitor.pass();
      await monitor.stored();
    }
  }
  const settle = () => run(5 * SECOND, 20 * SECOND, MINUTE, 5 * MINUTE, 5 * SECOND);
  for (const world of worlds) world.deploy('v1').start();
  await run(5 * SECOND);
  for (const world of worlds) world.temporal.promote('v1');
  await run(5 * SECOND, 15 * HOUR);
  const ask = (query = {}, patterns = ['*']) =>
    findActivity(restrictDashboard(dashboard, new Scope(patterns)), new URLSearchParams(query));
  return { worlds, cluster, db, dashboard, settle, ask };
}

test('a controller that is down is one entry, with the deployments that it holds up', async () => {
  const { worlds, cluster, dashboard, settle, ask } = await begin();
  const down = { controllers: [controller('1.12.0', { ready: 0 })], pods: seen(managerPod('1.12.0', crashing)) };
  cluster.observation = installed('1.12.0', down);
  for (const world of worlds) {
    world.controllers[0].ready = 0;
    world.statusFrozen = true;
    world.resource.generation += 1;
  }
  await settle();
  expect(worlds.map(({ view }) => view.findings.length)).not.toContain(0);
  const affects = ['bank/ledger', 'shop/carts', 'shop/orders'];
  const outage = { kind: 'platform', rule: 'ControllerDown', namespace: null, peakBacklog: null, affects };
  expect((await ask()).entries).toMatchObject([{ ...outage, state: 'open' }]);

  cluster.observation = installed('1.12.0');
  for (const world of worlds) {
    world.controllers[0].ready = 1;
    world.statusFrozen = false;
  }
  await settle();
  const { entries, totals } = await ask();
  expect(entries).toMatchObject([{ ...outage, state: 'ended' }]);
  expect(totals).toMatchObject({ incidents: 1, ended: 1 });
  const url = new URL(entries[0].url, 'http://rollcall.test');
  const { status } = await dashboard.fleetAt(Date.parse(url.searchParams.get('at')));
  expect([url.pathname, status.findings[0].rule]).toEqual(['/platform', 'ControllerDown']);
  const during = Date.parse(entries[0].startedAt) + MINUTE;
  expect((await ask({ to: String(during), last: '1s' })).entries).toEqual(entries);

  const theirs = await ask({}, ['bank']);
  expect(theirs.entries).toMatchObject([{ rule: 'ControllerDown', affects: ['bank/ledger'] }]);
  expect(JSON.stringify(theirs)).not.toMatch(/shop|orders|carts/);
  expect(await ask({}, ['staging/*'])).toMatchObject({ entries: [], historyStartsAt: null });
});

test('a cause that deployments share makes one incident, of which each team sees its own part', async () => {
  const { worlds, settle, ask } = await begin();
  for (const world of worlds) {
    world.build('v1').set({ frozen: true }).enqueue(10);
    world.neighbours = { total: 2, silent: 2 };
  }
  await settle();
  await settle();
  const affects = ['bank/ledger', 'shop/carts', 'shop/orders'];
  expect((await ask()).entries).toMatchObject([{ kind: 'incident', state: 'open', affects, peakBacklog: 30 }]);
  expect((await ask({}, ['shop'])).entries).toMatchObject([{ affects: affects.slice(1), peakBacklog: 20 }]);
  expect((await ask({}, ['bank'])).entries).toMatchObject([{ name: 'ledger', affects: [], peakBacklog: 10 }]);
});

test('what every deployment records is told once', async () => {
  const { worlds, cluster, settle, ask } = await begin();
  for (const version of ['1.98.0', '1.99.0', '1.98.0', '1.99.0']) {
    for (const world of worlds) world.controllers[0].version = version;
    await settle();
  }
  const certManager = seen({ namespace: 'cert-manager', release: 'cert-manager', version: '1.19.0' });
  cluster.observation = installed('1.12.0', { certManager });
  for (const isDown of [true, false]) {
    for (const world of worlds) world.temporalDown = isDown;
    await settle();
  }
  const { entries, unwatched } = await ask();
  expect(entries.map(({ summary }) => summary)).toEqual([
    'cert-manager changes from 1.18.0 to 1.19.0',
    'The controller is upgraded from 1.98.0 to 1.99.0',
    'The controller is rolled back from 1.99.0 to 1.98.0',
    'The controller is upgraded from 1.98.0 to 1.99.0',
    expect.stringContaining('to 1.98.0'),
  ]);
  expect(unwatched).toMatchObject([{ affects: ['bank/ledger', 'shop/carts', 'shop/orders'] }]);
  expect((await ask({}, ['bank'])).unwatched).toMatchObject([{ affects: ['bank/ledger'] }]);
});

test('access and filters apply before paging and totals, and viewers share one reading', async () => {
  const { worlds, db, settle, ask } = await begin();
  for (const world of worlds) world.build('v1').crashLoop();
  await settle();
  const reads = vi.spyOn(db.getExecutor(), 'executeQuery');
  const [all, theirs] = await Promise.all([ask(), ask({ limit: '1' }, ['bank']), ask({ limit: '0' })]);
  expect(reads.mock.calls.filter(([{ sql }]) => sql.includes('kept_with is null'))).toHaveLength(1);
  expect(all).toMatchObject({ totals: { open: 3 }, owners: ['bank-team', 'shop-team'] });
  expect(theirs).toMatchObject({
    entries: [{ name: 'ledger' }],
    next: null,
    totals: { open: 1 },
    owners: ['bank-team'],
  });

  const names = async (...query) => (await ask(...query)).entries.map(({ name }) => name).sort();
  expect(await names({ namespace: 'shop' })).toEqual(['carts', 'orders']);
  expect(await names({ owner: 'shop-team' })).toEqual(['orders']);
  expect(await names({ owner: '-' })).toEqual(['carts']);
  expect(await names({ namespace: 'shop' }, ['bank'])).toEqual([]);
  expect((await ask({ owner: 'shop-team' })).owners).toEqual(all.owners);
});
