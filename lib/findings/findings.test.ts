import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { uniformCoverage } from '../observation/unseen';
import { bothTypes, condition } from '../testing/objects';
import { withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { foldCards } from './cards';

const crashed = (world = settled()) => {
  world.build('v1').crashLoop();
  return world.run();
};
const recover = (world) => {
  world.build('v1').scale(0).scale(1).start();
  return world.run();
};
const identity = (world, rule = 'NoActivePollers') => [world.finding(rule)?.id, world.finding(rule)?.since];
const rules = (findings) => findings.map(({ rule }) => rule);
const cards = (...worlds) =>
  foldCards(worlds.flatMap(({ view }) => view.findings)).map(({ lead, causes, related }) => [
    lead.rule,
    rules(causes),
    rules(related),
  ]);
const named = (name, worker = {}) => settled(worker, new World({}, { cluster: 'prod', namespace: 'shop', name }));
const outages = (world) => world.timeline().filter(({ rule }) => rule === 'NoActivePollers');

describe('identity', () => {
  test('a finding that returns within five minutes is the same outage', () => {
    const world = crashed();
    const first = identity(world);
    expect(recover(world).view.findings).toEqual([]);
    expect(identity(crashed(world.skip(4.5 * MINUTE)))).toEqual(first);
    expect(outages(world)).toMatchObject([{ kind: 'finding-opened', at: first[1], until: null }]);
  });

  test('one that returns later is another', () => {
    const world = crashed();
    const [id] = identity(world);
    crashed(recover(world).skip(5.5 * MINUTE));
    expect(identity(world)[0]).not.toBe(id);
    expect(outages(world).map(({ kind }) => kind)).toEqual(['finding-opened', 'finding-closed', 'finding-opened']);
  });

  test('a held finding must hold again, and is then the same', () => {
    const world = settled();
    const v1 = world.build('v1').scalerError('x509');
    const first = identity(world.run(70 * SECOND), 'ScalerNotReady');
    for (const error of [null, 'a blip', null, 'x509']) {
      v1.scalerError(error);
      expect(world.run(40 * SECOND).view.findings).toEqual([]);
    }
    expect(identity(world.run(30 * SECOND), 'ScalerNotReady')).toEqual(first);
  });

  test('its start and end are on the timeline', () => {
    const world = crashed();
    const [findingId, since] = identity(world);
    const end = recover(world.run(MINUTE)).view.assessedAt;
    expect(outages(world)).toMatchObject([
      { kind: 'finding-opened', at: since, until: end, findingId, buildId: 'v1', severity: 'critical' },
      { kind: 'finding-closed', at: end, summary: 'NoActivePollers ends after 65 s' },
    ]);
  });

  test('workersHealthy keeps its transition time through a restart', () => {
    const world = settled();
    const before = world.view.workersHealthy;
    expect(world.stopRollcall().skip(MINUTE).startRollcall().view.workersHealthy).toEqual(before);
    expect(crashed(world).view.workersHealthy.lastTransitionTime).not.toBe(before.lastTransitionTime);
  });
});

describe('going blind', () => {
  const loseTemporal = (world) => Object.assign(world, { temporalDown: true });
  const loseKubernetes = (world) => Object.assign(world, { coverage: uniformCoverage('failed') });
  const gated = (run) => () => {
    const world = withCandidate();
    world.build('v2').gate(run);
    return world.run(70 * SECOND);
  };

  test.each([
    ['NoActivePollers', crashed, loseTemporal],
    ['PodsCrashing', crashed, loseKubernetes],
    ['GateFailed', gated({ status: 'Failed' }), loseKubernetes],
    ['GateStuck', gated({ obstacle: { kind: 'activity', attempts: 3, sinceAt: null } }), loseTemporal],
  ])('%s stays open, as stale', (rule, make, lose) => {
    const world = make();
    const { id, severity } = world.finding(rule);
    expect(
      lose(world)
        .skip(10 * MINUTE)
        .run()
        .finding(rule),
    ).toMatchObject({ id, severity, stale: true });
  });

  test('it closes only on the reading that disproves it', () => {
    const world = loseTemporal(crashed()).run(MINUTE);
    recover(world).run(MINUTE);
    expect(world.view).toMatchObject({
      health: 'critical',
      verdict: expect.stringMatching(/^Last known: Nothing polls/),
    });
    world.temporalDown = false;
    expect(world.run().view).toMatchObject({ health: 'healthy', findings: [] });
  });

  test('a malformed object leaves the deployment unknown, and says which', () => {
    const world = settled();
    world.malformed = [{ kind: 'pods', name: 'orders-v1-1', reason: 'bad status' }];
    expect(world.run().view).toMatchObject({ health: 'unknown', verdict: 'Cannot parse orders-v1-1 (bad status).' });
  });
});

describe('cards', () => {
  test('the dead queues of a version and their cause are one card', () => {
    const world = crashed(settled({ queues: bothTypes('orders', 'refunds') }));
    expect(cards(world)).toEqual([['NoActivePollers', ['PodsCrashing'], ['NoActivePollers']]]);
  });

  test('an unregistered target leads its borrowed queues', () => {
    const world = settled();
    world.deploy('v2').wait('ImagePullBackOff');
    expect(cards(world.run())).toEqual([['VersionNotRegistered', ['PodsCannotStart'], ['NoActivePollers']]]);
  });

  test('a cause is critical only while it explains a critical symptom', () => {
    const world = crashed();
    expect(world.finding('PodsCrashing').severity).toBe('critical');
    world.build('v1').addPod().start().crashLoop();
    expect(world.run().view.findings).toMatchObject([{ rule: 'PodsCrashing', severity: 'warning' }]);
    expect(world.view.verdict).toMatch(/^Build v1: 1 of 2 pods/);
  });

  test('unrelated problems stay apart, worst first', () => {
    const world = withDraining();
    world.build('v1').autoscale({ paused: true });
    world.build('v2').scalerError('x509');
    world
      .run(70 * SECOND)
      .build('v2')
      .crashLoop();
    expect(cards(world.run(), crashed(named('mail')))).toEqual([
      ['NoActivePollers', ['PodsCrashing'], []],
      ['NoActivePollers', ['PodsCrashing'], []],
      ['ScalerNotReady', [], []],
      ['ScalerPaused', [], []],
    ]);
  });

  const block = (reason) => (world) =>
    Object.assign(Object.assign(world, { statusFrozen: true }).resource, {
      conditions: [condition('Ready', false, reason)],
    });
  test.each([
    ['a controller that cannot reach Temporal', block('TemporalClientCreationFailed'), 1],
    [
      'one scaler error',
      (w) => w.build('v1').scalerError(`failed (deploymentName="${w.ref.name}", buildId="v1"): x509`),
      1,
    ],
    [
      'a silent network',
      (w) => [w.build('v1').set({ frozen: true }), Object.assign(w.neighbours, { total: 1, silent: 1 })],
      1,
    ],
    ['an invalid spec each', block('InvalidSpec'), 2],
    ['scalers whose errors we do not know', (w) => [w.build('v1').scalerError('x'), w.events.pop()], 2],
    ['a frozen worker each', (w) => w.build('v1').set({ frozen: true }), 2],
  ])('two deployments with %s', (_, fault, count) => {
    const worlds = ['orders', 'mail'].map((name) => named(name));
    for (const world of worlds) [fault(world), world.run(2 * MINUTE)];
    expect(cards(...worlds)).toHaveLength(count);
  });
});

test.each(['audit', 'orders', 'refunds'])('of several dead queues, %s leads the card when tasks wait there', (name) => {
  const world = settled({ queues: bothTypes('audit', 'orders', 'refunds') });
  world.build('v1').crashLoop().enqueue(7, { name });
  const [card] = foldCards(world.run(MINUTE).view.findings);
  expect(card.lead).toMatchObject({ taskQueue: name, impact: expect.stringContaining('7 tasks waiting') });
});
