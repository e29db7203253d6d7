import { deflateSync } from 'node:zlib';
import { pino } from 'pino';
import { beforeEach, describe, test, vi } from 'vitest';
import { startRelay } from '@/e2e/lab/servers/relay';
import { DAY } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import { crashLog } from '@/lib/testing/crash-logs';
import { TICK_MS } from '../monitor/monitor';
import { phasesOf } from '../monitor/testing/phases';
import { Stage } from '../monitor/testing/stage';
import { emptyHistory, openPostgres, runSql, skipWithoutStore } from '../monitor/testing/stores';
import { Address } from '../store/postgres/address';
import { beat, beginTerm, evictStuckHolder, tryLock } from '../store/postgres/monitors';
import { startReplica } from './start';

beforeEach(skipWithoutStore);

// Nothing times out, however busy the machine. A test that needs a silence dates it back, or shortens `silentMs`.
const patient = { tickMs: 100, answerMs: 60_000, hungMs: 60_000, silentMs: 60_000, graceMs: 60_000 };
// For a replica whose network will hang. A pause of the machine only makes it give way sooner.
const brisk = { tickMs: 100, answerMs: 1500, hungMs: 1500, silentMs: 2500, graceMs: 1000 };
const dateBack = "update monitors set beat_at = beat_at - interval '61 seconds'";
const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

/** Each replica reaches the database through a network of its own. */
async function setUp({ onTestFinished }) {
  const url = await emptyHistory();
  async function start(name, stage, { identity = ['ca'], settings = {}, before = (_) => {}, ...options } = {}) {
    const network = await startRelay(Number(new URL(url).port));
    before(network);
    const lines = [];
    const log = pino({}, { write: (line) => lines.push(line) });
    const address = new Address(Object.assign(new URL(url), { port: network.port }).href);
    const candidate = { cluster: stage.cluster, identity, newFeed: () => stage.feed(name) };
    const config = { settings: { ...defaultSettings, ...settings }, publicUrl: null };
    const timing = { ...patient, ...options.timing };
    const { dashboard, stop } = await startReplica([candidate], address, config, log, timing);
    onTestFinished(async () => {
      network.close();
      await stop();
    });
    const view = (ref = stage.world.ref) => dashboard.deployment(ref);
    const phases = () => phasesOf(dashboard, stage.world.ref);
    return { dashboard, network, timing, stop, view, phases, logs: () => lines.join('') };
  }
  return { url, start };
}

const activityOf = ({ dashboard }) => dashboard.activity({ from: Date.now() - DAY, to: Date.now(), limit: 10 });
const deploy = (world) => world.deploy('v2').start();
const ramp = (percentage) => (world) => world.temporal.ramp('v2', percentage);

describe.concurrent('replicas', () => {
  test('a follower serves what the monitor sees, by notification alone, and watches nothing', async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const stage = new Stage();
    const a = await start('a', stage);
    await until(async () => expect((await a.dashboard.fleetAt(Date.now())).fleet.deployments).toHaveLength(1));
    const b = await start('b', stage, { timing: { tickMs: 60_000 } });
    const events = [];
    b.dashboard.subscribe(stage.world.ref, (event) => events.push(event));
    stage.play((world) => world.build('v1').crashLoop());
    await until(async () => {
      expect((await b.view()).health).toBe('critical');
      expect(await b.view()).toEqual(await a.view());
      expect(events.findLast(({ type }) => type === 'deployment').data.health).toBe('critical');
      expect(events.findLast(({ type }) => type === 'timeline').data).toEqual(
        await a.dashboard.timeline(stage.world.ref),
      );
    });
    expect(b.dashboard.fleet()).toEqual(a.dashboard.fleet());
    expect((await b.dashboard.deploymentAt(stage.world.ref, Date.now())).deployment.health).toBe('critical');
    await until(() => expect([[...stage.watchers], [...stage.announcers]]).toEqual([['a'], ['a']]));
    expect((await activityOf(b)).entries).toMatchObject([
      { state: 'open', severity: 'critical' },
      { state: 'promoted' },
    ]);
  });

  test("a follower shows a crash's words and a new owner, and keeps the words when it takes over", async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const stage = new Stage();
    const a = await start('a', stage);
    const b = await start('b', stage);
    const crash = { quote: 'panic: no queue', output: { lines: ['starting', 'panic: no queue'] } };
    const shows = (owner) =>
      until(async () => {
        const [live, frozen] = [await b.view(), await b.dashboard.deploymentAt(stage.world.ref, Date.now())];
        for (const { findings } of [live, frozen.deployment])
          expect(findings.find(({ rule }) => rule === 'PodsCrashing')).toMatchObject({ owner, crash });
        expect(b.dashboard.fleet().deployments).toMatchObject([{ owner }]);
      });
    stage.play((world) => {
      world.crashLogs = [crashLog('starting\npanic: no queue\n', world.now)];
      world.build('v1').crashLoop();
    });
    await shows(null);
    stage.play((world) => (world.resource.owner = 'payments'));
    await shows('payments');
    await a.stop();
    stage.play((world) => {
      world.crashLogs = [];
      world.resource.owner = 'billing';
    });
    await shows('billing');
  });

  test('at rest no row of a deployment is written, yet every reading reaches a follower', async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const stage = new Stage(
      'prod',
      Array.from({ length: 30 }, (_, index) => (index ? `d${index}` : 'orders')),
    );
    const [a, b] = [await start('a', stage), await start('b', stage)];
    const versions = ['deployments', 'events', 'moments', 'samples', 'verdicts'].map(
      (table) => `select '${table}' || xmin::text || ctid::text as row from ${table}`,
    );
    const rows = () => runSql(url, `${versions.join(' union all ')} order by 1`);
    const readAt = async (replica) => (await replica.view()).versions[0].taskQueues[0].readAt;
    async function reread() {
      const since = Date.now();
      stage.reread();
      await until(async () => expect(Date.parse(await readAt(b))).toBeGreaterThanOrEqual(since));
    }
    await reread();
    await reread();
    const before = await rows();
    await reread();
    expect(await rows()).toEqual(before);

    const late = await start('late', stage);
    await until(async () => expect(await readAt(late)).toBe(await readAt(a)));
  });

  test('a monitor whose connection hangs is replaced, gives way, and no phase is lost or doubled', async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const stage = new Stage();
    const a = await start('a', stage, { timing: brisk });
    const b = await start('b', stage);
    await until(async () => expect(await b.phases()).toContain('v1 current'));
    stage.play(deploy);
    await until(async () => expect(await b.phases()).toContain('v2 pending'));
    a.network.freeze();
    stage.play(ramp(10));
    await until(async () => expect((await a.view()).rollout.percentage).toBe(10));
    await until(async () => expect(await b.phases()).toContain('v2 ramping 10'));
    await until(() => expect(a.dashboard.status().historyProblem).toMatch(/No answer|timeout/));
    a.network.mend();
    await until(() => expect([...stage.watchers]).toEqual(['b']));
    stage.play(ramp(50));
    const all = ['v1 pending', 'v1 current', 'v2 pending', 'v2 ramping 10', 'v2 ramping 50'];
    await until(async () => {
      expect([await a.phases(), await b.phases()]).toEqual([all, all]);
      expect([(await a.view()).rollout.percentage, a.dashboard.status().historyProblem]).toEqual([50, null]);
    });
  });

  test('without the database every replica goes on, and the monitor stores what happened afterwards', async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const stage = new Stage();
    const [a, b] = [await start('a', stage), await start('b', stage)];
    await until(async () => expect(await b.phases()).toContain('v1 current'));
    for (const { network } of [a, b]) network.cut();
    b.timing.silentMs = 0;
    await until(() => expect(a.logs()).toContain('History is not being kept'));
    stage.announcers.clear();
    for (const [step, phase] of [
      [deploy, 'v2 pending'],
      [ramp(10), 'v2 ramping 10'],
      [ramp(50), 'v2 ramping 50'],
    ]) {
      stage.play(step);
      for (const each of [a, b]) await until(async () => expect(await each.phases()).toContain(phase));
    }
    for (const { dashboard } of [a, b]) expect(dashboard.status().historyProblem).toContain('PostgreSQL at 127.0.0.1');
    expect([...stage.announcers]).toEqual([]);

    // The follower is back first, and must leave the lock alone.
    await runSql(url, dateBack);
    b.network.mend();
    await until(() => expect(b.logs()).toContain('can be read again'));
    b.timing.silentMs = patient.silentMs;
    a.network.mend();
    await until(async () => {
      expect([[...stage.watchers], [...stage.announcers]]).toEqual([['a'], ['a']]);
      expect((await b.phases()).slice(2)).toEqual(['v2 pending', 'v2 ramping 10', 'v2 ramping 50']);
      expect([a, b].map(({ dashboard }) => dashboard.status().historyProblem)).toEqual([null, null]);
    });
    expect(a.logs() + b.logs()).not.toContain(new URL(url).password);
  });

  test('a full disk leaves both replicas with live verdicts and a warning', async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const stage = new Stage();
    const a = await start('a', stage);
    await until(async () => expect(await a.phases()).toContain('v1 current'));
    const b = await start('b', stage, { timing: { graceMs: 0 } });
    await until(async () => expect((await b.view()).health).toBe('healthy'));
    await runSql(
      url,
      `create function full_disk() returns trigger language plpgsql as $$ begin raise disk_full; end $$`,
    );
    const trigger = 'create trigger full_disk before update on monitors execute function full_disk()';
    await runSql(url, `do $$ begin lock table monitors; ${dateBack}; ${trigger}; end $$`);
    stage.play((world) => world.build('v1').crashLoop());
    await until(async () =>
      expect([(await a.view()).health, (await b.view()).health]).toEqual(['critical', 'critical']),
    );
    await until(() => {
      expect(a.dashboard.status().historyProblem).toContain('disk_full');
      expect(b.dashboard.status().historyProblem).toBe('No replica is writing the history of prod.');
    });
    await runSql(url, 'drop trigger full_disk on monitors');
    await until(() => expect([[...stage.watchers], b.dashboard.status().historyProblem]).toEqual([['a'], null]));
  });

  test('a database that is away at the start is taken up when it comes', async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const a = await start('a', new Stage(), { before: (network) => network.cut() });
    await until(async () => expect((await a.view()).health).toBe('healthy'));
    expect(a.dashboard.status().historyProblem).toContain('PostgreSQL at');
    a.network.mend();
    await until(async () => {
      expect((await a.dashboard.fleetAt(Date.now())).fleet.deployments).toMatchObject([{ health: 'healthy' }]);
      expect(a.dashboard.status().historyProblem).toBeNull();
    });
  });

  test("a silent cluster is unknown whatever its monitor's clock said, and another's retention spares it", async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const [east, west] = [new Stage('east'), new Stage('west')];
    const a = await start('a', east);
    const b = await start('b', west);
    const { ref } = west.world;
    await until(() =>
      expect(a.dashboard.fleet().deployments).toMatchObject([{ health: 'healthy' }, { health: 'healthy' }]),
    );
    const watchedAt = Date.now();
    const hasBeaten = `select from monitors where cluster = 'west' and beat_at > to_timestamp(${watchedAt / 1000})`;
    await until(async () => expect(await runSql(url, hasBeaten)).toHaveLength(1));
    await b.stop();
    await runSql(url, "update clusters set alive_at = alive_at + 3600000 where cluster = 'west'");
    // A monitor counts as having watched for a tick past its last word.
    const silentMs = TICK_MS + 100;
    // A slow reading overstates a silence and the next takes that back, so the limit must have passed in truth.
    const isPastLimit = `select from monitors where cluster = 'west' and beat_at < now() - interval '${silentMs} ms'`;
    await until(async () => expect(await runSql(url, isPastLimit)).toHaveLength(1));
    a.timing.silentMs = silentMs;
    await until(async () => expect((await a.view(ref)).health).toBe('unknown'));

    const frozen = await a.dashboard.deploymentAt(ref, Date.now());
    for (const view of [await a.view(ref), frozen.deployment]) {
      expect(view).toMatchObject({ health: 'unknown', deletedAt: null, findings: [{ title: 'Monitor silent' }] });
      expect(JSON.stringify(view)).not.toMatch(/"healthy"|"polling"|"live"/);
    }
    expect(frozen.timeline.events.at(-1)).toMatchObject({ kind: 'not-watching', until: null });
    expect(frozen.status.listing).toBe('unwatched');
    // Under so short a limit, one late beat makes the east silent too, for a moment.
    await until(async () =>
      expect((await activityOf(a)).unwatched).toMatchObject([{ cluster: 'west', endedAt: null, affects: null }]),
    );
    const { listing, sources } = a.dashboard.status();
    expect([listing, ...sources.map(({ cluster, state }) => `${cluster} ${state}`)]).toEqual([
      'failed',
      'east up',
      'west failed',
    ]);
    expect((await a.view()).findings).toEqual([]);
    expect((await a.dashboard.deploymentAt(ref, watchedAt)).deployment.health).toBe('healthy');

    await runSql(url, "insert into moments values ('west/shop/orders', 'old', 1, ''), ('north', 'old', 1, '')");
    await start('c', new Stage('north'), { settings: { retentionMs: 1000 } });
    const old = () => runSql(url, "select subject from moments where build = 'old'");
    await until(async () => expect(await old()).toEqual([{ subject: 'west/shop/orders' }]));

    await runSql(url, "delete from monitors where cluster = 'west'");
    await until(async () => expect(await a.view(ref)).toBeNull());
  });

  test('a monitor that is cut off announces nothing that its successor will', async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const stage = new Stage();
    const outages = new Set();
    const feed = stage.feed.bind(stage);
    stage.feed = (name) => ({ ...feed(name), announce: ({ view }) => view.health === 'critical' && outages.add(name) });
    const a = await start('a', stage, { timing: brisk });
    const b = await start('b', stage);
    await until(async () => expect(await b.phases()).toContain('v1 current'));
    a.network.freeze();
    stage.play((world) => world.build('v1').crashLoop());
    await until(async () => expect((await a.view()).health).toBe('critical'));
    await until(() => expect(outages).toContain('b'));
    expect([...outages]).toEqual(['b']);
  });

  test('damaged rows of a silent cluster affect only their own deployments', async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const west = new Stage('west', ['orders', 'invoices', 'refunds']);
    const healths = ({ dashboard }) =>
      dashboard
        .fleet()
        .deployments.map(({ cluster, name, health }) => `${cluster}/${name} ${health}`)
        .sort();
    const all = (health) => ['invoices', 'orders', 'refunds'].map((name) => `west/${name} ${health}`);
    const first = await start('first', west);
    await until(() => expect(healths(first)).toEqual(all('healthy')));
    await first.stop();
    const json = '{"findings":null}';
    await runSql(url, `update deployments set memory = '${json}' where deployment = 'west/shop/orders'`);
    const body = `decode('${deflateSync(json).toString('hex')}', 'hex')`;
    await runSql(url, `update verdicts set body = ${body} where subject in ('west', 'west/shop/refunds')`);
    await runSql(url, `update verdicts set body = 'not deflated' where subject = 'west/shop/orders'`);
    await runSql(url, dateBack);

    const east = await start('east', new Stage('east'));
    await until(() => expect(healths(east)).toEqual(['east/orders healthy', ...all('unknown')]));
    expect(east.dashboard.status().historyProblem).toBeNull();
    expect((await east.view({ ...west.world.ref, name: 'invoices' })).versions).toHaveLength(1);

    const next = await start('next', west);
    await until(() => expect(healths(next)).toEqual(['east/orders healthy', ...all('healthy')]));
    await until(() => expect(healths(east)).toEqual(['east/orders healthy', ...all('healthy')]));
    expect(next.logs()).toContain('The stored state of west/shop/orders is damaged');
  });

  test('a deployment that retention forgets leaves the followers too', async (context) => {
    const { expect } = context;
    const { start } = await setUp(context);
    const stage = new Stage();
    await start('a', stage, { settings: { retentionMs: 500 } });
    const b = await start('b', stage);
    await until(async () => expect((await b.view()).health).toBe('healthy'));
    stage.play((world) => Object.assign(world, { deleted: true }));
    await until(() => expect(b.dashboard.fleet().deployments).toEqual([]));
  });

  test('another cluster of the same name is told so and writes nothing; the same one behind a proxy follows', async (context) => {
    const { expect } = context;
    const { start, url } = await setUp(context);
    const [stage, other] = [new Stage('local'), new Stage('local', ['invoices'])];
    other.play((world) => Object.assign(world.resource, { uid: 'another' }));
    const a = await start('a', stage);
    await until(async () => expect(await a.phases()).toContain('v1 current'));
    const namesake = await start('namesake', other, { identity: ['other-ca'] });
    const proxied = await start('proxied', stage, { identity: ['proxy-ca'] });
    await until(() => expect([[...stage.watchers], proxied.dashboard.status().historyProblem]).toEqual([['a'], null]));
    await a.stop();
    await until(() => expect(proxied.logs()).toContain('This replica monitors local'));
    expect(namesake.dashboard.status().historyProblem).toMatch(/another cluster named "local".*--cluster-name/);
    expect(namesake.dashboard.fleet().deployments).toMatchObject([{ name: 'invoices' }]);
    expect(await namesake.dashboard.fleetAt(Date.now())).toBeNull();
    expect(await runSql(url, 'select deployment from deployments')).toEqual([{ deployment: 'local/shop/orders' }]);
  });

  test('a stuck holder is evicted, and an earlier term cannot write', async ({ expect, onTestFinished }) => {
    const url = await emptyHistory();
    const [first, second] = [await openPostgres(url), await openPostgres(url)];
    for (const { close } of [first, second]) onTestFinished(close);
    expect([await tryLock(first.db, 'prod'), await tryLock(second.db, 'prod')]).toEqual([true, false]);
    const term = await beginTerm(first.db, 'prod', []);
    await evictStuckHolder(second.db, 'prod', 60_000);
    expect(await beat(first.db, 'prod', term, true)).toBe(1);
    await until(async () => {
      await evictStuckHolder(second.db, 'prod', 0);
      expect(await tryLock(second.db, 'prod')).toBe(true);
    });
    await beginTerm(second.db, 'prod', []);
    await expect(beat(second.db, 'prod', term, true)).rejects.toThrow('Another replica now monitors prod');
  });

  test('a replica of a release without shelves may lead only until one with them has', async (context) => {
    const { expect, onTestFinished } = context;
    const url = await emptyHistory();
    const { db, close } = await openPostgres(url);
    onTestFinished(close);
    const beginOldTerm = (term) =>
      runSql(
        url,
        `insert into monitors (cluster, revision, beat_at, term, identity) values ('prod', 0, null, '${term}', '[]')
        on conflict (cluster) do update set term = '${term}', identity = '[]'`,
      );
    await beginOldTerm('first');
    await beginOldTerm('second');
    await beginTerm(db, 'prod', []);
    await expect(beginOldTerm('third')).rejects.toThrow('a_newer_rollcall_has_led');
    expect(await beat(db, 'prod', await beginTerm(db, 'prod', []), true)).toBe(1);
  });
});
