import { deflateSync } from 'node:zlib';
import { beforeEach, describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { drill } from '@/lib/testing/stories';
import { settled, World } from '@/lib/testing/world';
import { phaseSchema } from '@/lib/views/common';
import { phasesOf } from './testing/phases';
import { Rig } from './testing/rig';
import { skipWithoutStore } from './testing/stores';

beforeEach(skipWithoutStore);

async function begin(settings = {}) {
  const world = new World(settings);
  const rig = await new Rig(world).start();
  settled({}, world);
  await rig.catchUp();
  return { world, rig, ref: world.ref };
}

const phases = (rig) => phasesOf(rig.parts.dashboard, rig.world.ref);

const drillPhases = [
  'v1 pending',
  'v1 current',
  'v2 pending',
  'v2 ramping 10',
  'v2 ramping 50',
  'v2 current',
  'v1 draining',
  'v1 deprecated',
  'v1 pruned',
];

describe('history', () => {
  test('a crash after every step of a rollout loses and doubles nothing', async () => {
    const { world, rig, ref } = await begin();
    for (const step of drill(world, 'status first')) {
      step();
      await rig.catchUp();
      await rig.crashAndStart();
    }
    expect(await phases(rig)).toEqual(drillPhases);
    const view = await rig.parts.dashboard.deployment(ref);
    expect(view.health).toBe('unknown');
    expect(view.versions.map(({ phase }) => phase)).toEqual(['current', 'pruned']);
  });

  test('a steady deployment writes nothing', async () => {
    const { world, rig } = await begin();
    world.run(MINUTE);
    await rig.catchUp();
    const memories = () => rig.database.db.selectFrom('deployments').selectAll().execute();
    const counts = () => Promise.all([rig.count('events'), rig.count('moments'), rig.count('samples'), memories()]);
    const before = await counts();
    world.run(10 * MINUTE);
    await rig.catchUp();
    expect(await counts()).toEqual(before);
  });

  test('verdicts go on while the database refuses writes, and what happened is written afterwards', async () => {
    const { world, rig, ref } = await begin();
    await rig.refuseWrites(true);
    for (const step of drill(world, 'status first')) step();
    await rig.catchUp();
    expect(rig.parts.dashboard.status().historyProblem).toMatch(/read-?only/);
    expect((await rig.parts.dashboard.deployment(ref)).rollout.current).toBe('v2');

    await rig.refuseWrites(false);
    world.run();
    await rig.catchUp();
    expect(rig.parts.dashboard.status().historyProblem).toBeNull();
    expect(await phases(rig)).toEqual(drillPhases);
  });

  test('a monitor whose clock is behind the last one still writes after it', async () => {
    const { world, rig, ref } = await begin();
    world.build('v1').crashLoop();
    world.run();
    await rig.catchUp();
    const outageAt = world.now;
    const frozen = await rig.parts.dashboard.deploymentAt(ref, outageAt);
    rig.skewMs = -10 * MINUTE;
    await rig.crashAndStart();
    world.build('v1').start();
    world.run(MINUTE);
    await rig.catchUp();
    const { dashboard } = rig.parts;
    expect((await dashboard.deploymentAt(ref, outageAt)).deployment).toEqual(frozen.deployment);
    const { health } = await dashboard.deployment(ref);
    expect(health).not.toBe('critical');
    expect((await dashboard.deploymentAt(ref, world.now)).deployment.health).toBe(health);
  });

  test('a deployment that is no longer watched opens as unknown, is not listed, and is not called deleted', async () => {
    const { rig, ref } = await begin();
    rig.covers = false;
    await rig.crashAndStart();
    await rig.parts.monitor.pass();
    expect(rig.parts.dashboard.fleet().deployments).toEqual([]);
    expect(await rig.parts.dashboard.deployment(ref)).toMatchObject({
      health: 'unknown',
      deletedAt: null,
      versions: [{ phase: 'current' }],
    });
  });
});

describe('frozen views', () => {
  test('an outage is the same after recovery, pruning and a restart', async () => {
    const { world, rig, ref } = await begin();
    const beforeAt = world.now;
    world.build('v1').crashLoop(137, 'OOMKilled');
    world.run(20 * SECOND);
    await rig.catchUp();
    const outageAt = world.now;
    const frozen = await rig.parts.dashboard.deploymentAt(ref, outageAt);
    expect(frozen.deployment.health).toBe('critical');
    expect(frozen.deployment.findings[0]).toMatchObject({ rule: 'NoActivePollers', explainedBy: ['PodsCrashing'] });
    expect(frozen.deployment.versions[0].taskQueues.map(({ state }) => state)).toEqual(['no-pollers', 'no-pollers']);

    world.run().build('v1').start();
    world.run(MINUTE).skip(14 * MINUTE);
    for (const step of drill(world, 'status first')) step();
    await rig.catchUp();
    await rig.crashAndStart();
    const { dashboard } = rig.parts;
    expect(await dashboard.deploymentAt(ref, outageAt)).toEqual(frozen);
    expect((await dashboard.fleetAt(outageAt)).fleet.deployments).toMatchObject([{ health: 'critical' }]);
    expect((await dashboard.deploymentAt(ref, beforeAt)).deployment.health).toBe('healthy');
  });

  test('they are unknown while Rollcall did not run, and absent before its history', async () => {
    const { world, rig, ref } = await begin();
    world.build('v1').crashLoop();
    world.run();
    await rig.catchUp();
    const crashedAt = world.now;
    world.skip(HOUR);
    await rig.crashAndStart();
    world.run();
    await rig.catchUp();
    const { dashboard } = rig.parts;
    const healthAt = async (at) => (await dashboard.deploymentAt(ref, at))?.deployment.health;
    expect(await healthAt(crashedAt)).toBe('critical');
    expect(await healthAt(crashedAt + MINUTE)).toBe('unknown');
    expect(await dashboard.fleetAt(crashedAt + MINUTE)).toMatchObject({
      status: { listing: 'unwatched' },
      fleet: { deployments: [{ health: 'unknown' }] },
    });
    expect(await healthAt(world.now)).toBe('critical');
    expect(await healthAt((await dashboard.historyStart(ref)) - 1)).toBeUndefined();
    expect(await dashboard.fleetAt((await dashboard.historyStart()) - 1)).toBeNull();

    const [{ samples }] = (await dashboard.samples(ref, crashedAt + MINUTE, world.now)).versions;
    expect(samples.map(({ queues }) => queues[0].livePollers)).toEqual([null, 0]);
  });

  test('they are unknown while the process was suspended', async () => {
    const { world, rig, ref } = await begin();
    const sleptAt = world.now;
    await rig.suspend(8 * HOUR);
    world.run();
    await rig.catchUp();
    const { dashboard } = rig.parts;
    expect((await dashboard.deploymentAt(ref, sleptAt + HOUR)).deployment.health).toBe('unknown');
    expect((await dashboard.deploymentAt(ref, world.now)).deployment.health).toBe('healthy');
    expect((await dashboard.timeline(ref)).events.at(-1).summary).toMatch(/^Not watching for 8 h/);
  });

  test('a finding that worsens or returns later does not change an earlier timeline', async () => {
    const { world, rig, ref } = await begin();
    const build = world.build('v1');
    const { queues } = build.worker;
    const frozen = new Map();
    for (const step of [
      () => build.set({ queues: queues.slice(0, 1), heartbeats: true }),
      () => build.set({ queues }),
      () => build.crashLoop(),
    ]) {
      step();
      world.run(2.5 * MINUTE);
      await rig.catchUp();
      frozen.set(world.now, await rig.parts.dashboard.deploymentAt(ref, world.now));
    }
    const outages = [...frozen.values()].map(({ timeline }) =>
      timeline.events.find(({ rule }) => rule === 'NoActivePollers'),
    );
    expect(outages.map(({ severity, until }) => [severity, until === null])).toEqual([
      ['warning', true],
      ['warning', false],
      ['critical', true],
    ]);
    for (const [at, view] of frozen) expect(await rig.parts.dashboard.deploymentAt(ref, at)).toEqual(view);
  });

  test.each([
    ['damaged', Buffer.from('junk')],
    ['of the wrong shape', deflateSync('{"findings":null}')],
  ])('a deployment whose stored view is %s is unknown in the fleet, which still opens', async (_, body) => {
    const { world, rig } = await begin();
    const damage = rig.database.db.updateTable('moments').set({ body });
    await damage.where('subject', '=', 'prod/shop/orders').execute();
    expect((await rig.parts.dashboard.fleetAt(world.now)).fleet.deployments).toMatchObject([
      { name: 'orders', health: 'unknown', verdict: 'Its stored view is damaged.' },
    ]);
  });

  test('the fleets of two instants, asked for in turn, are each their own', async () => {
    const { world, rig } = await begin();
    const beforeAt = world.now;
    world.build('v1').crashLoop();
    world.run();
    await rig.catchUp();
    const healths = [];
    for (const at of [beforeAt, world.now, world.now, beforeAt])
      healths.push((await rig.parts.dashboard.fleetAt(at)).fleet.deployments[0].health);
    expect(healths).toEqual(['healthy', 'critical', 'critical', 'healthy']);
  });

  test('a lasting backlog is in them, though nothing is wrong', async () => {
    const { world, rig, ref } = await begin();
    world.build('v1').enqueue(5000, {}, 5);
    world.run(5 * MINUTE);
    await rig.catchUp();
    const { deployment } = await rig.parts.dashboard.deploymentAt(ref, world.now);
    expect([deployment.health, deployment.versions[0].taskQueues[0].backlog.count]).toEqual(['healthy', 5000]);
  });

  test("each phase's moment shows that phase", async () => {
    const { world, rig, ref } = await begin();
    for (const step of drill(world, 'Temporal first')) step();
    await rig.catchUp();
    const { events } = await rig.parts.dashboard.timeline(ref);
    const steps = events.filter(({ kind }) => phaseSchema.safeParse(kind).success);
    expect(steps).toHaveLength(drillPhases.length);
    for (const { momentAt, buildId, kind } of steps) {
      const { deployment } = await rig.parts.dashboard.deploymentAt(ref, Date.parse(momentAt));
      expect(deployment.versions.find((version) => version.buildId === buildId).phase).toBe(kind);
    }
  });
});

describe('retention', () => {
  test('a pruned version goes, and the life of one that still exists stays', async () => {
    const { world, rig, ref } = await begin({ retentionMs: DAY });
    for (const step of drill(world, 'status first')) step();
    const prunedAt = world.now;
    world.skip(23 * HOUR);
    await rig.catchUp();
    await rig.sweep();
    expect(await phases(rig)).toEqual(drillPhases);

    world.skip(2 * HOUR).run();
    await rig.catchUp();
    await rig.crashAndStart();
    world.run();
    await rig.catchUp();
    await rig.sweep();
    const { dashboard } = rig.parts;
    expect(await phases(rig)).toEqual(drillPhases.filter((step) => step.startsWith('v2')));
    expect((await dashboard.deployment(ref)).versions.map(({ buildId }) => buildId)).toEqual(['v2']);
    expect(await dashboard.deploymentAt(ref, prunedAt)).toBeNull();
    const oldest = await dashboard.deploymentAt(ref, await dashboard.historyStart(ref));
    expect(oldest.deployment.versions[0]).toMatchObject({ buildId: 'v2', phase: 'current' });
    expect(await rig.database.db.selectFrom('moments').select('at').where('build', '=', 'v1').execute()).toEqual([]);
  });

  test('a deleted deployment is kept for the retention, and then leaves nothing', async () => {
    const { world, rig, ref } = await begin({ retentionMs: DAY });
    world.deleted = true;
    world.run().skip(23 * HOUR);
    await rig.catchUp();
    await rig.sweep();
    expect((await rig.parts.dashboard.deployment(ref)).versions).toMatchObject([{ phase: 'pruned' }]);

    world.skip(2 * HOUR);
    await rig.catchUp();
    await rig.sweep();
    await rig.parts.monitor.pass();
    expect(await rig.parts.dashboard.deployment(ref)).toBeNull();
    expect(await Promise.all([rig.count('events'), rig.count('samples'), rig.count('deployments')])).toEqual([0, 0, 0]);
  });

  test('frozen views and charts of days ago are packed, and stay as they were', async () => {
    const { world, rig, ref } = await begin();
    const instants = [world.now];
    const steps = [() => world.build('v1').crashLoop(), () => world.build('v1').start()];
    for (const step of [...steps, ...drill(world, 'status first')]) {
      step();
      instants.push(world.run().now);
    }
    world.skip(2 * DAY);
    await rig.catchUp();
    const { dashboard } = rig.parts;
    const answers = () =>
      Promise.all([
        dashboard.samples(ref, instants[0], instants.at(-1)),
        ...instants.flatMap((at) => [dashboard.deploymentAt(ref, at), dashboard.fleetAt(at)]),
      ]);
    const [before, rows] = [await answers(), await rig.count('moments')];
    await rig.sweep();
    expect(await rig.count('moments')).toBeLessThan(rows / 3);
    expect(await answers()).toEqual(before);
  });

  test('a deployment whose history cannot be swept keeps nothing else from it', async () => {
    const { world, rig } = await begin({ retentionMs: 3 * DAY });
    const { db } = rig.database;
    const at = world.now + 1;
    const sample = { subject: 'prod/shop/orders', build: 'v1', at, thinnable: 1, body: 'null' };
    await db.insertInto('samples').values(sample).execute();
    const expired = { subject: 'prod', build: 'old', at: 1, body: Buffer.from('junk') };
    await db.insertInto('moments').values(expired).execute();
    world.skip(2 * DAY);
    await rig.catchUp();
    await expect(rig.sweep()).rejects.toThrow();
    expect(await db.selectFrom('moments').select('at').where('build', '=', 'old').execute()).toEqual([]);
  });

  test('old samples are thinned, and the peak of the backlog survives', async () => {
    const { world, rig, ref } = await begin();
    const from = world.now;
    const { db } = rig.database;
    const rows = Array.from({ length: 1200 }, (_, index) => {
      const queue = {
        name: 'orders',
        type: 'workflow',
        livePollers: 1,
        backlogCount: index === 700 ? 999 : index % 7,
        backlogAgeSeconds: 1,
      };
      const body = JSON.stringify({ readyReplicas: 1, trafficPercentage: 100, queues: [queue] });
      return { subject: 'prod/shop/orders', build: 'v1', at: from + (index + 1) * 10 * SECOND, thinnable: 1, body };
    });
    await db.insertInto('samples').values(rows).execute();
    world.skip(2 * DAY);
    await rig.catchUp();
    await rig.sweep();
    const [{ samples }] = (await rig.parts.dashboard.samples(ref, from, world.now)).versions;
    expect(samples.length).toBeLessThan(50);
    const peak = samples.findIndex(({ queues }) => queues[0].backlogCount === 999);
    expect(Date.parse(samples[peak + 1].at) - Date.parse(samples[peak].at)).toBe(10 * SECOND);
  });
});
