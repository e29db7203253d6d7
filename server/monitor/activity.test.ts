import { beforeEach, describe, expect, test } from 'vitest';
import { findActivity } from '@/lib/activity/find';
import { DAY, HOUR, iso, MINUTE, SECOND } from '@/lib/format/time';
import { isArrival, pastRollouts } from '@/lib/report/rollouts';
import { findVerdict } from '@/lib/share/lookup';
import { ramping } from '@/lib/testing/stories';
import { settled, World } from '@/lib/testing/world';
import { activitySchema } from '@/lib/views/activity';
import { Rig } from './testing/rig';
import { skipWithoutStore } from './testing/stores';

beforeEach(skipWithoutStore);

async function begin(settings = {}) {
  const world = new World(settings);
  const rig = await new Rig(world).start();
  settled({}, world).skip(13 * HOUR);
  await rig.catchUp();
  const ask = async (query = {}) => {
    await rig.catchUp();
    return activitySchema.parse(await findActivity(rig.parts.dashboard, new URLSearchParams(query)));
  };
  const open = async ({ url, buildId }) => {
    const { pathname, searchParams } = new URL(url, 'http://rollcall.test');
    expect(pathname).toBe(`/d/prod/shop/orders/v/${buildId}`);
    const { deployment } = await findVerdict(rig.parts.dashboard, { ...world.ref, buildId }, searchParams);
    return { ...deployment, phase: deployment.versions.find((each) => each.buildId === buildId).phase };
  };
  return { world, rig, ask, open };
}

function release(world, id) {
  world.deploy(id).start();
  world.run(10 * SECOND).temporal.promote(id);
  return world.run().skip(5 * MINUTE);
}

function crash(world, id = 'v1', tasks = 310) {
  world.build(id).crashLoop(137, 'OOMKilled').enqueue(tasks);
  return world.run(8 * MINUTE);
}

function mend(world, id = 'v1') {
  world.build(id).start();
  world.temporal.waiting = [];
  return world
    .run(3 * MINUTE)
    .skip(8 * MINUTE)
    .run();
}

const outline = ({ entries }) => entries.map(({ state, summary }) => `${state}: ${summary}`);
const around = (at) => ({ from: iso(at - MINUTE), to: iso(at) });

describe('incidents', () => {
  test('an outage that has ended is one entry, with its cause and backlog, and a link that shows it', async () => {
    const { world, ask, open } = await begin();
    expect(await ask()).toMatchObject({ entries: [], unwatched: [], totals: { longestEndedSeconds: null } });
    const crashedAt = world.now;
    mend(crash(world));
    const { entries, totals } = await ask();
    expect(entries).toMatchObject([
      {
        kind: 'incident',
        state: 'ended',
        namespace: 'shop',
        name: 'orders',
        severity: 'critical',
        rule: 'NoActivePollers',
        cause: { rule: 'PodsCrashing', title: 'Out of memory' },
        summary: 'Nothing polls orders for current build v1: out of memory',
        peakBacklog: 310,
        failedRuns: null,
        afterRollout: null,
        approximate: false,
      },
    ]);
    expect(Date.parse(entries[0].startedAt) - crashedAt).toBeLessThan(10 * SECOND);
    expect(totals).toMatchObject({ incidents: 1, ended: 1, open: 0 });
    expect(Math.abs(totals.longestEndedSeconds - 8 * 60)).toBeLessThanOrEqual(10);
    expect((await open(entries[0])).findings.map(({ rule }) => rule)).toEqual(
      expect.arrayContaining(['NoActivePollers', 'PodsCrashing']),
    );
    expect((await ask(around(crashedAt + 4 * MINUTE))).entries).toEqual(entries);
    expect((await ask(around(crashedAt - SECOND))).entries).toEqual([]);

    mend(crash(world.skip(HOUR), 'v1', 7));
    expect((await ask()).entries.map(({ peakBacklog }) => peakBacklog)).toEqual([7, 310]);
  });

  test('an outage inside longer trouble says how long it lasted itself', async () => {
    const { world, ask } = await begin();
    crash(world).build('v1').start();
    world.temporal.waiting = [];
    world.settings.startupGraceMs = 20 * MINUTE;
    world.run(25 * MINUTE);
    const { entries, totals } = await ask();
    expect(entries).toMatchObject([
      { summary: 'Nothing polls orders for current build v1 (for 8 min): out of memory' },
    ]);
    expect(Math.round(totals.longestEndedSeconds / 60)).toBe(28);
  });

  test('one that is still open is listed however long ago it began, even before the history kept', async () => {
    const { world, rig, ask, open } = await begin({ retentionMs: 2 * DAY });
    crash(release(world, 'v2'), 'v2');
    for (let day = 0; day < 3; day++) world.skip(DAY);
    await rig.catchUp();
    await rig.sweep();
    const { entries } = await ask({ open: 'true' });
    expect(entries).toMatchObject([
      { state: 'open', endedAt: null, afterRollout: { buildId: 'v2' }, peakBacklog: 310 },
    ]);
    expect((await open(entries[0])).health).toBe('critical');
  });

  test('one that has become a note has ended', async () => {
    const { world, ask } = await begin();
    crash(world);
    expect((await ask()).totals.open).toBe(1);
    const ignoredAt = world.now;
    world.settings.ignoreRules = ['NoActivePollers', 'PodsCrashing', 'BacklogStalled'].map((rule) => `${rule}:*`);
    world.run(10 * MINUTE);
    const [entry] = (await ask()).entries;
    expect(entry).toMatchObject({ state: 'ended', severity: 'critical' });
    expect(Math.abs(Date.parse(entry.endedAt) - ignoredAt)).toBeLessThan(10 * SECOND);
  });

  test('a note is no incident', async () => {
    const { world, ask } = await begin({ ignoreRules: ['NoActivePollers:*', 'PodsCrashing:*', 'BacklogStalled:*'] });
    expect(crash(world).view.findings).not.toEqual([]);
    expect((await ask()).entries).toEqual([]);
  });

  test('those of a deleted deployment stay', async () => {
    const { world, ask, open } = await begin();
    crash(world).deleted = true;
    world.run(2 * MINUTE);
    const { entries } = await ask();
    expect(entries).toMatchObject([{ state: 'ended', rule: 'NoActivePollers' }]);
    expect((await open(entries[0])).health).toBe('critical');
  });

  test('a bad build has its failed runs and its error, and its rollout the verdict', async () => {
    const { world, ask, open } = await begin();
    world.temporal.traffic.send(SECOND);
    ramping(50, world.skip(10 * MINUTE).run());
    world.temporal.traffic.fate = (id) => (id === 'v2' ? 'failed' : 'completed');
    world.run(2 * MINUTE);
    world.deploy('v1');
    world.temporal.ramp(null, 0);
    world.run(MINUTE).temporal.drain('v2');
    world.run(MINUTE).skip(HOUR).run(MINUTE);
    const failed = Math.max(...world.views.map(({ versions }) => versions[0].work?.workflows?.failed ?? 0));
    const [incident, rollout] = (await ask()).entries;
    expect(failed).toBeGreaterThan(40);
    expect(incident).toMatchObject({ rule: 'WorkflowsFailing', failedRuns: failed, afterRollout: { buildId: 'v2' } });
    expect(incident.summary).toContain('column total_cents does not exist');
    expect(rollout).toMatchObject({ state: 'rolled-back', verdict: 'worse' });
    expect(rollout.summary).toMatch(/^v1 to v2, given up at 50%\. Worse\. /);
    expect((await open(rollout)).phase).toBe('draining');
  });
});

describe('rollouts', () => {
  test('each outcome, and in any stretch those that the whole timeline puts there', async () => {
    const { world, rig, ask, open } = await begin();
    const startAt = world.now;
    const wait = () => world.run().skip(5 * HOUR);
    release(world, 'v2');
    wait();
    release(world, 'v3');
    wait();
    release(world, 'v1');
    wait();
    world.deploy('v4').start();
    world
      .run(10 * SECOND)
      .build('v4')
      .gate({ status: 'Failed', failure: 'no route' });
    world.run(20 * SECOND);
    wait();
    world.deploy('v5').start();
    wait();
    world.deploy('v6').start();
    world.run(10 * SECOND).temporal.ramp('v6', 10);
    wait();
    wait();

    const rolloutsIn = async (query) => (await ask(query)).entries.filter(({ kind }) => kind === 'rollout');
    const entries = await rolloutsIn({ from: iso(startAt) });
    expect(outline({ entries })).toEqual([
      'under-way: v1 to v6, ramping at 10%',
      'superseded: v1 to v5, superseded',
      'gate-failed: v1 to v4. Gate Smoke on orders failed: no route',
      'promoted: Back from v3 to v1',
      'rolled-back: v2 to v3, promoted and later taken back',
      'promoted: v1 to v2',
    ]);
    const phases = await Promise.all(entries.map(async (entry) => (await open(entry)).phase));
    expect(phases).toEqual(['ramping', 'deprecated', 'pending', 'current', 'draining', 'current']);
    expect((await ask({ from: iso(startAt) })).totals).toMatchObject({ rollouts: 6, rolledBack: 1, underWay: 1 });
    expect((await ask(around(Date.parse(entries[3].endedAt)))).totals).toMatchObject({ rollouts: 1, rolledBack: 1 });

    const { events } = await rig.parts.dashboard.timeline(world.ref);
    const all = pastRollouts(events).slice(1).reverse();
    expect(entries.map(({ startedAt }) => startedAt)).toEqual(all.map(({ start }) => start.at));
    const instants = events.filter(isArrival).flatMap(({ at }) => [Date.parse(at), Date.parse(at) + 4 * HOUR]);
    for (const at of instants.filter((each) => each > startAt)) {
      const { from, to } = around(at);
      const overlapping = entries.filter(({ startedAt, endedAt }) => startedAt <= to && (endedAt ?? to) >= from);
      expect(await rolloutsIn({ from, to })).toEqual(overlapping);
    }
  });

  test("a deployment's first build replaces none", async () => {
    const { ask } = await begin();
    expect(outline(await ask({ last: '1d' }))).toEqual(['promoted: Build v1']);
  });

  test('pages neither skip nor repeat while new entries arrive', async () => {
    const { world, ask } = await begin();
    for (const id of ['v2', 'v3', 'v4', 'v5', 'v6']) release(world, id);
    const seen = [];
    let builds = 6;
    for (let query = { limit: '2' }; query; ) {
      const { entries, next, totals } = await ask(query);
      expect(totals.rollouts).toBe(5);
      seen.push(entries.map(({ buildId }) => buildId));
      release(world.run(), `v${++builds}`);
      query = next && Object.fromEntries(new URL(next, 'http://rollcall.test').searchParams);
    }
    expect(seen).toEqual([['v6', 'v5'], ['v4', 'v3'], ['v2']]);
    expect(await ask({ limit: '0' })).toMatchObject({ entries: [], next: null, totals: { rollouts: 8 } });
  });
});

describe('what is not known', () => {
  test('a stop and a blind stretch are named, and so is the start of history', async () => {
    const { world, rig, ask } = await begin();
    const stoppedAt = world.now;
    world.now += HOUR;
    await rig.crashAndStart();
    world.run(2 * MINUTE).restartTemporal(10 * MINUTE);
    world.run(2 * MINUTE);
    const { unwatched, historyStartsAt } = await ask({ last: '7d' });
    expect(unwatched).toMatchObject([
      { reason: 'Temporal refuses the connection', affects: ['shop/orders'] },
      { reason: 'Rollcall was not running', affects: null },
    ]);
    expect(Math.abs(Date.parse(unwatched[1].startedAt) - stoppedAt)).toBeLessThanOrEqual(SECOND);
    expect(Date.parse(unwatched[1].endedAt) - stoppedAt).toBeGreaterThanOrEqual(HOUR);
    expect(historyStartsAt).toBe(iso(await rig.parts.dashboard.historyStart()));
    expect((await ask(around(stoppedAt + 30 * MINUTE))).unwatched).toEqual([unwatched[1]]);
  });

  test('it says when history is not being kept, and when it cannot be read', async () => {
    const { world, rig, ask } = await begin();
    await rig.refuseWrites(true);
    crash(world);
    expect((await ask()).incomplete).toMatch(/read.?only/);
    await rig.refuseWrites(false);
    await rig.database.db.schema.alterTable('events').renameTo('gone').execute();
    mend(world);
    await rig.catchUp();
    expect(await findActivity(rig.parts.dashboard, new URLSearchParams())).toMatchObject({ problem: 503 });
  });

  test('a damaged event costs only its own entry, and the answer says so', async () => {
    const { world, rig, ask } = await begin();
    mend(crash(release(world, 'v2'), 'v2'));
    await rig.catchUp();
    await rig.database.db.updateTable('events').set({ body: '{' }).where('key', 'like', 'finding/%').execute();
    expect(await ask()).toMatchObject({
      entries: [{ kind: 'rollout' }],
      incomplete: 'A stored event of prod/shop/orders is damaged',
    });
  });

  test('an open incident that can no longer be checked is told as last known', async () => {
    const { world, ask } = await begin();
    crash(world).temporalDown = true;
    world.run(2 * MINUTE);
    expect(outline(await ask())).toEqual([expect.stringMatching(/^open: Last known: Nothing polls orders/)]);
  });

  test('an incident whose views are damaged is still listed', async () => {
    const { world, rig, ask } = await begin();
    mend(crash(world));
    await rig.catchUp();
    await rig.database.db
      .updateTable('moments')
      .set({ body: Buffer.from('x') })
      .execute();
    expect((await ask()).entries).toMatchObject([{ state: 'ended', severity: 'critical', cause: null }]);
  });
});

test('an upgrade of the controller is a change of the platform', async () => {
  const { world, ask } = await begin();
  const [{ version }] = world.controllers;
  world.controllers[0].version = '1.99.0';
  world.run(MINUTE);
  const { entries, totals } = await ask();
  expect(entries).toMatchObject([{ kind: 'platform', state: 'changed', namespace: null }]);
  expect(entries[0].summary).toBe(`The controller is upgraded from ${version} to 1.99.0`);
  expect(totals).toMatchObject({ platformChanges: 1, incidents: 0 });
});
