import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { command, publicUrl } from '../testing/command';
import { condition } from '../testing/objects';
import { asleep, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { printCheck, printJson, printWait } from './print';

/** The pod that polled is gone, and the next one has not started. */
function replacePod(world) {
  world.run().build('v1').scale(0).scale(1);
  return world;
}

describe('a saturated worker', () => {
  function saturated(options = {}) {
    const world = settled({ queues: [{ name: 'orders', type: 'activity' }], heartbeats: true, ...options });
    world.build('v1').set({ saturated: true });
    return world.run(6 * MINUTE);
  }

  test('is trusted at once in a healthy pod', () => {
    const world = saturated();
    const run = command(world);
    expect(world.badge('v1', 'activity')).toMatchObject({ state: 'busy', health: 'healthy' });
    expect([run.check().report.result, run.wait().state]).toEqual(['fine', 'done']);
  });

  test.each([
    ['its replacement is pending', 1],
    ['none is wanted', 0],
  ])('is not trusted by its last heartbeat when its pod has gone and %s', (_, replicas) => {
    const world = saturated();
    world.build('v1').scale(0).scale(replicas);
    const run = command(world);
    expect(world.badge('v1', 'activity')).toMatchObject({ state: 'busy', health: 'healthy' });
    expect([run.check().report.result, run.wait().state]).toEqual(['unknown', 'waiting']);
    expect([run.checkToEnd().result, run.wait().state]).toEqual(['critical', 'waiting']);
  });

  test('is trusted in no pod of ours once its heartbeat has advanced', () => {
    const run = command(saturated({ elsewhere: true }));
    expect(run.check().awaited).toEqual([expect.stringContaining('send a heartbeat')]);
    expect([run.checkToEnd().result, run.wait().state]).toEqual(['fine', 'done']);
  });
});

describe('check', () => {
  test.each([
    ['polled', settled],
    ['at rest', asleep],
    ['rolling out', withCandidate],
  ])('is fine at once with a deployment that is %s', (_, make) => {
    expect(command(make()).check()).toMatchObject({ awaited: [], report: { result: 'fine' } });
  });

  test('is critical at once for a crash loop whose worker Temporal still lists', () => {
    const world = settled().run();
    world.build('v1').crashLoop();
    const { awaited, report } = command(world.run()).check();
    expect(report.deployments[0].versions[0].taskQueues[0].pollers).toHaveLength(1);
    expect({ awaited, result: report.result }).toEqual({ awaited: [], result: 'critical' });
    expect(printCheck(report)).toMatch(/^CRITICAL prod\/shop\/orders.*NoActivePollers.*Cause, PodsCrashing.*kubectl/s);
  });

  test('does not take the poller of a pod that went before it started for a live one', () => {
    const world = replacePod(settled());
    world.build('v1').crashLoop();
    const run = command(world);
    expect(world.badge().state).toBe('polling');
    expect(run.check().report).toMatchObject({
      result: 'unknown',
      deployments: [{ health: expect.not.stringMatching('healthy') }],
    });
    expect(run.checkToEnd().result).toBe('critical');
  });

  test('does not trust a crash-looping pod in the moment that it runs', () => {
    const world = settled();
    world.build('v1').crashLoop();
    world.run().build('v1').start().exit();
    world.run().build('v1').start();
    const run = command(world.run());
    expect(world.badge().state).toBe('polling');
    expect(run.check().report.result).toBe('unknown');
    world.build('v1').crashLoop();
    expect(run.checkToEnd().result).toBe('critical');
  });

  test('trusts a worker under a custom identity once it has polled again', () => {
    const run = command(settled({ identity: 'orders-worker' }));
    expect(run.check().awaited).toEqual([expect.stringContaining('no healthy worker')]);
    expect(run.checkToEnd()).toMatchObject({ result: 'fine', deployments: [{ health: 'healthy', doubts: [] }] });
  });

  test('waits until a silence is confirmed', () => {
    const world = settled();
    world.build('v1').set({ frozen: true });
    const run = command(world.skip(10 * MINUTE));
    expect(run.check().report.result).toBe('unknown');
    expect(run.checkToEnd().result).toBe('critical');
  });

  test('gives up on an unreachable Temporal within seconds', () => {
    const world = settled();
    world.temporalDown = true;
    const report = command(world).checkToEnd();
    expect(report).toMatchObject({ result: 'unknown', deployments: [{ doubts: ['Temporal refuses the connection'] }] });
    expect(report.tookMs).toBeLessThan(10 * SECOND);
  });

  test('waits out the hold time for a warning, which leaves it fine', () => {
    const world = settled();
    world.build('v1').autoscale({ min: 1 }).scalerError('tls: bad certificate');
    const run = command(world);
    expect(run.check().report.findings).toEqual([]);
    expect(run.checkToEnd()).toMatchObject({ result: 'fine', findings: [{ rule: 'ScalerNotReady' }] });
  });

  test.each([
    ['a cluster that cannot be listed', { status: { listing: 'forbidden' } }],
    ['a cluster without the kind', { status: { listing: 'absent' }, deployments: [] }],
    ['a name that matches nothing', { deployments: [] }],
  ])('cannot tell with %s', (_, change) => {
    expect(command(settled()).check(change)).toMatchObject({ awaited: [], report: { result: 'unknown' } });
  });

  test('counts the platform findings that affect the deployment, and waits for one that is suspected', () => {
    const run = command(settled());
    const finding = { rule: 'Platform', severity: 'critical', cluster: 'prod' };
    expect(run.check({ status: { findings: [finding] } }).report.result).toBe('critical');
    expect(run.check({ status: { findings: [{ ...finding, affects: ['shop/other'] }] } }).report.result).toBe('fine');
    expect(run.check({ suspected: [finding] })).toMatchObject({
      awaited: [expect.any(String)],
      report: { result: 'unknown' },
    });
  });
});

describe('wait', () => {
  const says = (state, text) => ({ state, progress: [{ text: expect.stringContaining(text) }] });

  test('follows a ramp to its end', () => {
    const world = withCandidate();
    const { wait } = command(world);
    expect(wait()).toMatchObject(says('waiting', 'v2 is pending'));
    world.temporal.ramp('v2', 10);
    world.run();
    expect(wait({ build: 'v2' })).toMatchObject(says('waiting', 'ramping at 10%'));
    world.temporal.promote('v2');
    world.run();
    expect(printWait(wait())).toBe(
      `Done: prod/shop/orders: v2 is current and polled. No workflow of it was seen\n  ${publicUrl}/go/shop/orders/v2\n`,
    );
  });

  test('takes a version that rests at zero for done', () => {
    expect(command(asleep()).wait()).toMatchObject(says('done', 'rests at zero'));
  });

  test('ends where only the legacy kind is served, but not while its watch has failed', () => {
    const legacy = (world, legacyDeployments = 'synced') => {
      world.resource.legacy = { hasTwin: false };
      Object.assign(world.coverage, { workerDeployments: 'absent', legacyDeployments });
      return command(world);
    };
    expect(legacy(settled()).wait()).toMatchObject(says('done', 'current and polled'));
    expect(legacy(settled()).checkToEnd().result).toBe('fine');
    expect(legacy(settled(), 'failed').wait().state).toBe('waiting');
    const gated = withCandidate();
    gated.build('v2').gate({ status: 'Failed', failure: 'no stock' });
    expect(legacy(gated.run()).wait()).toMatchObject(says('failed', 'no stock'));
  });

  test.each([
    ['a healthy pod', () => {}, 'done'],
    ['a crash loop', (v1) => v1.crashLoop(), 'waiting'],
    ['a pod that has not started', (v1) => v1.scale(0).scale(1), 'waiting'],
    ['no pod', (v1) => v1.scale(0), 'waiting'],
  ])('goes by the pods when every queue is ignored: %s', (_, change, state) => {
    const world = settled({}, new World({ ignoreTaskQueues: ['*'] }));
    change(world.build('v1'));
    expect(command(world.run()).wait()).toMatchObject(says(state, 'matches all its task queues'));
  });

  test('is not done while the status is about an older spec', () => {
    const world = settled();
    world.statusFrozen = true;
    world.resource.generation += 1;
    const { wait } = command(world);
    expect(wait()).toMatchObject(says('waiting', 'to see generation'));
    expect(wait({ build: 'v1' }).state).toBe('waiting');
  });

  test('is not done by the status of a blocked controller, unless the build is named', () => {
    const world = settled();
    world.statusFrozen = true;
    world.resource.conditions = [condition('Ready', false, 'TemporalStateFetchFailed')];
    const { wait } = command(world);
    expect(wait()).toMatchObject(says('waiting', 'blocked'));
    expect(wait({ build: 'v1' }).state).toBe('done');
  });

  test('gives a controller that reports no generation the time for a pass', () => {
    const world = settled();
    world.statusFrozen = true;
    world.resource.observedGeneration = null;
    const { wait } = command(world);
    expect(wait().state).toBe('waiting');
    world.run(15 * SECOND);
    expect(wait().state).toBe('done');
  });

  test('is not done while nothing polls, Temporal is away, or a cluster cannot be listed', () => {
    const crashed = settled().run();
    crashed.build('v1').crashLoop();
    expect(command(crashed.run()).wait()).toMatchObject(says('waiting', 'nothing polls orders'));
    expect(command(replacePod(settled())).wait()).toMatchObject(says('waiting', 'no healthy worker'));
    expect(command(Object.assign(settled(), { temporalDown: true })).wait()).toMatchObject(says('waiting', 'Temporal'));
    expect(command(settled()).wait({}, { status: { listing: 'failed' } }).state).toBe('waiting');
  });

  test("fails on the target's gate, and not on an older build's", () => {
    const world = withCandidate();
    world.build('v2').gate({ status: 'Failed', failure: 'no stock' });
    const { wait } = command(world.run());
    expect(printWait(wait())).toMatch(
      /^Failed: .*no stock.*temporal\.example.*rollcall\.example\/go\/shop\/orders\/v2/s,
    );
    expect(wait({ build: 'v3' })).toMatchObject(says('waiting', 'v3 to become the target'));

    world.statusFrozen = true;
    world.deploy('v3').start();
    world.run();
    expect(wait().state).toBe('waiting');
    world.statusFrozen = false;
    world.run();
    expect(wait()).toMatchObject(says('waiting', 'v3 is pending'));
  });

  test('fails when the build is superseded, or the deployment deleted', () => {
    const world = withDraining();
    const { wait } = command(world);
    expect(wait({ build: 'v1' })).toMatchObject(says('failed', 'v1 was superseded: the target is v2'));
    world.deleted = true;
    world.run();
    expect(wait()).toMatchObject(says('failed', 'deleted'));
  });
});

test('text from upstream cannot control the terminal or a CI runner, or begin a line', () => {
  const failure = 'red\u001b[31m\u009b2J\u202e\n::error::x ##[error]x ###vso[task.complete]';
  const world = withCandidate();
  world.build('v2').gate({ status: 'Failed', failure });
  const run = command(world.run());
  for (const text of [printCheck(run.check().report), printWait(run.wait()), printJson({ failure })]) {
    expect(text).toContain('red');
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\u202e]|^\s*::|##(vso)?\[/mu);
  }
  expect(JSON.parse(printJson({ failure }))).toEqual({ failure });
});
