import { describe, expect, test } from 'vitest';
import { HOUR, iso, MINUTE, SECOND } from '../format/time';
import { command, publicUrl, serverCommand } from '../testing/command';
import { newWorkload } from '../testing/objects';
import { busy, ramping, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { judgeCheck } from './check';
import { printCheck, printWait } from './print';
import { remoteSnapshot } from './remote';

const says = (state, text) => ({ state, progress: [{ text: expect.stringContaining(text) }] });

/** `v2` meets this fate in this share of its runs. */
function broken(world, fate, share = 1) {
  world.temporal.traffic.fate = (build, chance) => (build === 'v2' && chance < share ? fate : 'completed');
  return world;
}

function promoted(world) {
  world.temporal.promote('v2');
  return world;
}

describe.each([
  ['on its own', command],
  ['with --server', serverCommand],
])('%s', (_, start) => {
  /** Past the time that a server gets to see the spec. */
  function started(world) {
    const run = start(world);
    world.run(15 * SECOND);
    return run;
  }

  describe('work', () => {
    test.each([
      ['failed', 'WorkflowsFailing'],
      ['stuck', 'WorkflowTasksFailing'],
      ['retrying', 'ActivitiesFailing'],
    ])('a build whose runs are %s fails in its ramp, with the error and the links', (fate, rule) => {
      const world = broken(ramping(50), fate);
      const run = start(world);
      const waited = run.waitToEnd();
      world.run(MINUTE);
      const report = run.checkToEnd();
      expect([waited.state, report.result]).toEqual(['failed', 'critical']);
      expect(printCheck(report)).toContain('Comparison, worse: v2');
      for (const text of [printWait(waited), printCheck(report)]) {
        expect(text).toContain(rule);
        expect(text).toMatch(
          /total_cents does not exist.*\n +Open one: https:\/\/temporal\.example.*\n +List all: https:/,
        );
      }
    });

    test('a build that is worse by less fails wait, and not check', () => {
      const run = start(broken(ramping(50), 'failed', 0.25).run(5 * MINUTE));
      expect(run.waitToEnd()).toMatchObject(says('failed', 'v2 fails'));
      const report = run.checkToEnd();
      expect(report.result).toBe('fine');
      expect(printCheck(report)).toMatch(/Comparison, worse.*warning WorkflowsFailing/s);
    });

    test('a build that is promoted all at once is not done before its stuck runs show', () => {
      const world = broken(ramping(0), 'stuck');
      const run = started(world);
      promoted(world);
      expect(run.waitToEnd()).toMatchObject(says('failed', 'stuck'));
    });

    test('sound runs that close at once do not pass a build before its stuck ones show', () => {
      const world = broken(ramping(0, busy({}, SECOND / 10)), 'stuck', 0.6);
      const run = started(world);
      promoted(world);
      expect(run.waitToEnd()).toMatchObject(says('failed', 'stuck'));
    });

    test('the look ends with a reading, and not by the clock', () => {
      const world = ramping(0, busy({}, 20 * SECOND));
      const run = started(world);
      const { work } = promoted(world).run().version('v2');
      expect(run.waitToEnd().state).toBe('done');
      world.version('v2').work = work;
      expect(run.wait()).toMatchObject(says('waiting', 'Watching its first work'));
    });

    test('a worker that runs only activities is not done before its first heartbeat', () => {
      const world = ramping(0, busy({ heartbeats: true, queues: [{ name: 'orders', type: 'activity' }] }));
      const run = started(broken(world, 'retrying').run(2 * MINUTE));
      promoted(world);
      expect(run.waitToEnd().state).toBe('failed');
    });

    test('a reading that times out is waited for', () => {
      const world = settled();
      world.temporal.traffic.denied = 'in time';
      const run = started(world.run(10 * MINUTE));
      expect([run.check().report.result, run.wait().state]).toEqual(['unknown', 'waiting']);
      world.temporal.traffic.denied = null;
      expect([run.checkToEnd().result, run.waitToEnd().state]).toEqual(['fine', 'done']);
    });

    test('work that was failing when it was last read does not pass', () => {
      const world = busy().skip(HOUR);
      world.temporal.traffic.fate = () => 'failed';
      const run = started(world.run(4 * MINUTE));
      world.temporal.traffic.denied = 'visibility';
      world.run(3 * MINUTE);
      expect(run.wait()).toMatchObject(says('waiting', 'was failing'));
    });

    test('running workflows that cannot be described are told', () => {
      const world = busy();
      world.temporal.traffic.denied = 'describe';
      const run = started(world.run(3 * MINUTE));
      for (const text of [printCheck(run.checkToEnd()), printWait(run.waitToEnd())]) {
        expect(text).toContain('Its running workflows cannot be examined');
      }
    });

    test('with every queue ignored, its work is still read', () => {
      const run = started(settled({}, new World({ ignoreTaskQueues: ['*'] })));
      expect(run.waitToEnd()).toMatchObject(says('done', 'It has a healthy pod'));
    });

    test('a critical finding fails it with no comparison too', () => {
      const world = busy().skip(HOUR);
      world.temporal.traffic.fate = () => 'failed';
      const run = start(world.run(4 * MINUTE));
      expect(world.view.comparison).toBeNull();
      expect(run.waitToEnd()).toMatchObject(says('failed', 'v1 fails'));
    });

    test.each([
      [['WorkflowsFailing:shop/orders'], 'done', '--ignore-rule lets that pass'],
      [['ActivitiesFailing', 'WorkflowsFailing:shop/other'], 'failed', 'v2 fails'],
    ])('with %j, a worse build is %s', (ignoreRules, state, text) => {
      const world = broken(ramping(50), 'failed');
      world.settings.ignoreRules = ignoreRules;
      expect(start(promoted(world.run(2 * MINUTE)).run()).waitToEnd()).toMatchObject(says(state, text));
    });

    test('a rollback is not failed by the build that it leaves', () => {
      const world = promoted(broken(ramping(50), 'failed').run(2 * MINUTE)).run(MINUTE);
      const run = started(world);
      world.deploy('v1');
      world.temporal.promote('v1');
      world.run();
      expect(run.waitToEnd({ failOnCritical: true })).toMatchObject(says('done', 'v1 is current'));
    });

    test('a sound build that has been compared is done at its first reading as current', () => {
      const world = ramping(50).run(2 * MINUTE);
      const run = started(world);
      promoted(world).run();
      expect(run.wait()).toMatchObject(says('done', 'does no worse so far'));
      expect(run.wait().progress[0].text).toMatch(/\d+ workflows seen: \d+ completed and 0 failed/);
    });

    test.each([
      ['no traffic', () => withCandidate(), 0, 'No workflow of it was seen'],
      ['little traffic', () => ramping(0, busy({}, 20 * SECOND)), 40 * SECOND, 'Too little work to judge'],
    ])('with %s it says so', (_, make, tookMs, text) => {
      const world = make();
      const run = started(world);
      promoted(world).run();
      const waited = run.waitToEnd();
      expect(waited).toMatchObject(says('done', text));
      expect(waited.tookMs).toBeCloseTo(tookMs, -4.1);
    });

    test('a first version with a few failures is watched, and they are told', () => {
      const world = new World();
      world.deploy('v1').start();
      const run = started(world.run());
      world.temporal.promote('v1');
      world.temporal.traffic.start('v1', 'failed');
      world.run(15 * SECOND);
      expect(run.wait()).toMatchObject(says('waiting', 'too few to judge'));
      expect(run.waitToEnd()).toMatchObject(says('done', '1 workflow seen: 0 completed and 1 failed'));
    });

    test('a reading from before the promotion is not enough', () => {
      const world = ramping(50).run(2 * MINUTE);
      const run = started(world);
      const { work } = world.version('v2');
      promoted(world).run();
      expect(run.wait().state).toBe('done');
      world.version('v2').work = work;
      expect(run.wait()).toMatchObject(says('waiting', 'Reading its work'));
    });

    test('work that cannot be read is told, and changes no exit code', () => {
      const world = settled();
      world.temporal.traffic.denied = 'visibility';
      const run = started(world.run(10 * MINUTE));
      expect(run.check()).toMatchObject({ awaited: [], report: { result: 'fine' } });
      expect(printCheck(run.check().report)).toMatch(/Not settled: Cannot read the work of v1.*Request unauthorized/);
      expect(run.wait()).toMatchObject(says('done', 'Its work could not be read'));
    });

    test('check awaits the first reading, but not of a large fleet at rest', () => {
      const world = settled();
      const snapshot = started(world).snapshot();
      const [deployment] = snapshot.deployments;
      world.version().work = null;
      const judge = (count, facts = {}, named = null) => {
        const deployments = Array(count).fill({ ...deployment, facts: { ...deployment.facts, ...facts } });
        const { awaited, report } = judgeCheck({ ...snapshot, deployments }, named, null);
        return [awaited.length, report.result];
      };
      expect([judge(20), judge(21), judge(21, { workAtRest: false }), judge(21, {}, world.ref)]).toEqual([
        [20, 'unknown'],
        [0, 'fine'],
        [21, 'unknown'],
        [21, 'unknown'],
      ]);
    });
  });

  describe('--image', () => {
    test('waits on the old target, follows the new one, and fails once that is superseded', () => {
      const world = settled();
      const run = started(world);
      const goal = { image: 'v2' };
      expect(run.wait(goal)).toMatchObject(says('waiting', 'image v2. The target is v1, with shop/orders:v1'));
      withCandidate({}, world);
      expect(run.wait(goal)).toMatchObject(says('waiting', 'v2 is pending'));
      promoted(world).run();
      expect(run.wait(goal).state).toBe('done');
      world.deploy('v3');
      world.run();
      expect(run.wait(goal, { deployments: [] }).state).toBe('waiting');
      expect(run.wait(goal)).toMatchObject(says('failed', 'v2 was superseded: the target is v3'));
    });

    test.each([withDraining, withDrained])('waits for a rollback to a version that still exists (%#)', (make) => {
      const world = make();
      const run = started(world);
      const goal = { image: 'shop/orders:v1' };
      expect(run.wait(goal)).toMatchObject(says('waiting', 'Waiting for a target with the image'));
      world.deploy('v1');
      world.temporal.promote('v1');
      world.run();
      expect(run.waitToEnd(goal)).toMatchObject(says('done', 'v1 is current'));
    });

    test("finds another group's second container, and the digest that a pod runs", () => {
      const world = settled();
      const group = { ...newWorkload('v1', world.now), name: 'orders-v1-gpu', group: 'gpu' };
      group.containers.push({ ...group.containers[0], name: 'model', image: 'shop/model:7' });
      world.groups.push(group);
      const digest = `sha256:${'a'.repeat(64)}`;
      world.build('v1').container().imageId = `shop/orders@${digest}`;
      const run = started(world);
      expect(['shop/model:7', digest].map((image) => run.wait({ image }).state)).toEqual(['done', 'done']);
    });
  });

  describe('--soak', () => {
    const goal = { soakMs: 5 * MINUTE };

    test('lasts that long after the promotion', () => {
      const world = ramping(50);
      const run = start(world);
      world.run(2 * MINUTE);
      expect(run.wait(goal).wasPromoted).toBe(false);
      promoted(world).run();
      expect(run.wait(goal)).toMatchObject({ ...says('waiting', 'Soaking until'), wasPromoted: true });
      expect(run.waitToEnd(goal)).toMatchObject({ state: 'done', tookMs: expect.closeTo(5 * MINUTE, -4.1) });
    });

    test('is not cut short by a promotion before the start', () => {
      expect(start(settled()).waitToEnd(goal).tookMs).toBeGreaterThanOrEqual(5 * MINUTE - SECOND);
    });

    test('catches a build that begins to fail later', () => {
      const world = promoted(ramping(50).run(2 * MINUTE));
      const run = started(world);
      expect(run.wait().state).toBe('done');
      broken(world, 'failed');
      expect(run.waitToEnd(goal).state).toBe('failed');
    });
  });

  describe('--fail-on-critical', () => {
    const goal = { failOnCritical: true };

    test('fails on an outage, and on a crash loop of a pending build', () => {
      for (const world of [settled(), withCandidate()]) {
        world.build(world.target).crashLoop();
        const run = started(world);
        expect([run.wait().state, run.wait(goal).state]).toEqual(['waiting', 'failed']);
        expect(printWait(run.wait(goal))).toContain('crash-looping');
      }
    });

    test('does not fail the mend of an outage, or on an ignored rule', () => {
      const mended = withCandidate();
      mended.build('v1').crashLoop();
      const ignored = withCandidate();
      ignored.settings.ignoreRules = ['PodsCrashing'];
      ignored.build('v2').crashLoop();
      for (const world of [mended, ignored])
        expect(started(world).wait(goal)).toMatchObject(says('waiting', 'v2 is pending'));
    });

    test('fails on a controller that is down, though it has not seen the spec', () => {
      const world = settled();
      world.statusFrozen = true;
      world.resource.generation += 1;
      const run = started(world);
      const down = { rule: 'ControllerDown', severity: 'critical', cluster: 'prod', summary: 'It is down' };
      expect(run.wait(goal, { status: { findings: [down] } })).toMatchObject(says('failed', 'It is down'));
      expect(run.wait(goal, { status: { findings: [{ ...down, affects: ['shop/other'] }] } }).state).toBe('waiting');
    });
  });

  test('wait fails on a gate', () => {
    const world = withCandidate();
    world.build('v2').gate({ status: 'Failed', failure: 'no stock' });
    expect(started(world).wait()).toMatchObject(says('failed', 'no stock'));
  });
});

test('retries are not blamed by a command that never saw the old build at work', () => {
  const world = promoted(
    ramping(
      0,
      busy({}, SECOND, () => 'waits'),
    ),
  ).run(80 * SECOND);
  const run = command(world);
  expect(run.waitToEnd()).toMatchObject(says('done', 'it is not known whether as many did on v1'));
  expect(run.checkToEnd().result).toBe('fine');
});

describe('--server', () => {
  test('does not pass on the old target while the server, and then the controller, has yet to see the spec', () => {
    const world = settled();
    const run = serverCommand(world);
    expect(run.wait()).toMatchObject(says('waiting', 'Giving Rollcall time'));
    expect(printWait(run.wait({ build: 'v1' }))).toContain(`${publicUrl}/d/prod/shop/orders/v/v1`);
    world.statusFrozen = true;
    world.deploy('v2');
    world.run(15 * SECOND);
    expect(run.wait()).toMatchObject(says('waiting', 'to see generation'));
  });

  test.each([
    [['shop'], ['billing/invoices'], 0],
    [['shop'], ['billing/invoices', 'shop/orders'], 1],
    [['shop'], undefined, 1],
    [[], ['billing/invoices'], 1],
  ])('with the namespaces %j, a platform finding that affects %j counts %i times', (namespaces, affects, count) => {
    const finding = { rule: 'TemporalNamespaceMissing', severity: 'critical', cluster: 'prod', affects };
    const status = { now: iso(0), listing: 'synced', sources: [], findings: [finding], historyProblem: null };
    const snapshot = remoteSnapshot(status, [], { named: null, namespaces, ignoreRules: [] }, 0);
    expect(snapshot.status.findings).toHaveLength(count);
  });

  test('takes an outdated verdict for none', () => {
    const world = settled().run();
    const run = serverCommand(world);
    expect([run.check().report.result, run.wait({ build: 'v1' }).state]).toEqual(['fine', 'done']);
    world.stopRollcall().run(MINUTE);
    expect(run.check().report).toMatchObject({ result: 'unknown', deployments: [{ health: 'unknown' }] });
    expect(run.wait({ build: 'v1' })).toMatchObject(says('waiting', 'has not judged it since'));
  });

  test('fails on a deletion that it sees, and waits after an earlier one', () => {
    const world = settled();
    const before = serverCommand(world);
    world.deleted = true;
    world.run(15 * SECOND);
    expect(before.wait()).toMatchObject(says('failed', 'deleted'));
    expect(serverCommand(world).wait()).toMatchObject(says('waiting', 'to be created'));
  });

  test("adds its own --ignore-rule to the server's", () => {
    const crashed = settled();
    crashed.build('v1').crashLoop();
    const { report } = serverCommand(crashed.run(), ['NoActivePollers']).check();
    expect(report).toMatchObject({
      result: 'fine',
      findings: [{ rule: 'PodsCrashing', severity: 'warning' }, { severity: 'info' }],
    });
    const worse = promoted(broken(ramping(50), 'failed').run(2 * MINUTE)).run();
    expect([[], ['Workflows*']].map((rules) => serverCommand(worse, rules).waitToEnd().state)).toEqual([
      'failed',
      'done',
    ]);
  });
});
