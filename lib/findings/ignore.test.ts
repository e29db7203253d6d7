import { describe, expect, test } from 'vitest';
import { recentTransitions } from '../alerts/transitions';
import { assess } from '../assess';
import { assessCluster } from '../assess/cluster';
import { MINUTE } from '../format/time';
import { silentCluster } from '../replicas/lost-monitor';
import { defaultSettings } from '../settings/settings';
import { START } from '../testing/objects';
import { settled, World } from '../testing/world';

const severities = ({ findings }) => Object.fromEntries(findings.map(({ rule, severity }) => [rule, severity]));

function crashed(...ignoreRules) {
  const world = settled({}, new World({ ignoreRules }));
  world.build('v1').crashLoop();
  return world.run();
}

describe("a deployment's findings", () => {
  test.each([
    ['NoActivePollers', 'info', 'warning'],
    ['NoActivePollers:shop/orders', 'info', 'warning'],
    ['No*:*/ord*', 'info', 'warning'],
    ['NoActivePollers:shop/order', 'critical', 'critical'],
    ['NoActivePollers:billing/*', 'critical', 'critical'],
    ['PodsCrashing', 'critical', 'info'],
    ['*', 'info', 'info'],
  ])('with %s, an outage is %s and its cause %s', (pattern, NoActivePollers, PodsCrashing) => {
    expect(severities(crashed(pattern).view)).toEqual({ NoActivePollers, PodsCrashing });
  });

  test('an ignored warning no longer counts in health, but a dead queue stays red', () => {
    const health = (...ignoreRules) => {
      const world = settled({}, new World({ ignoreRules }));
      world.build('v1').autoscale({ min: 1 }).scalerError('tls: bad certificate');
      return [world.run(2 * MINUTE).view.health, world.finding('ScalerNotReady').severity];
    };
    expect([health(), health('ScalerNotReady')]).toEqual([
      ['warning', 'warning'],
      ['healthy', 'info'],
    ]);
    expect(crashed('*').badge().health).toBe('critical');
  });

  test('those restored from history are lowered while they cannot be checked, and history keeps their worst', () => {
    const world = crashed().stopRollcall();
    const { id } = world.finding('NoActivePollers');
    world.settings.ignoreRules = ['NoActivePollers'];
    const restartedAt = world.views.length;
    world.startRollcall().run();
    const views = world.views.slice(restartedAt);
    expect(views[0].findings.map(({ stale }) => stale)).toEqual([true, true]);
    for (const view of views) expect(severities(view)).toEqual({ NoActivePollers: 'info', PodsCrashing: 'warning' });
    expect(world.finding('NoActivePollers')).toMatchObject({ id, stale: false });
    expect(world.timeline().find(({ findingId }) => findingId === id).severity).toBe('critical');
  });

  test('an ignored outage causes no Kubernetes Event', () => {
    const reasons = (world) =>
      recentTransitions(assess(world.observe(), null, world.settings, world.now)).map(({ reason }) => reason);
    expect([reasons(crashed()), reasons(crashed('NoActivePollers'))]).toEqual([['NoActivePollers'], []]);
  });
});

describe('platform findings', () => {
  const site = { hostPort: 't:7233', address: 't:7233', namespace: 'default', stretch: 1, callsPerSecond: 1 };
  const problem = { kind: 'refused', detail: 'ECONNREFUSED', sinceAt: START };
  const cluster = { cluster: 'prod', context: 'prod', server: 'https://prod.example', watches: [], temporal: [] };
  const down = {
    ...cluster,
    temporal: [{ key: 't', ...site, lastGoodAt: START, problem, deployments: ['shop/a', 'billing/b'] }],
  };
  const judge = (observation, ignoreRules, previous = []) =>
    assessCluster(observation, previous, { ...defaultSettings, ignoreRules }, START + 5 * MINUTE);

  test.each([
    [[], 'warning'],
    [['SourceUnavailable'], 'info'],
    [['SourceUnavailable:shop/*'], 'warning'],
    [['SourceUnavailable:shop/*', 'Source*:billing/b'], 'info'],
  ])('with %j, one that affects two deployments is %s', (patterns, SourceUnavailable) => {
    expect(severities(judge(down, patterns))).toEqual({ SourceUnavailable });
  });

  test('a stale one is lowered', () => {
    const loading = { ...cluster, watches: [{ kind: 'workerDeployments', coverage: 'loading', problem: null }] };
    expect(judge(loading, ['Source*'], judge(down, []).memory).findings).toMatchObject([
      { severity: 'info', stale: true },
    ]);
  });

  test.each([
    ['SourceUnavailable:*/*', 'info'],
    ['SourceUnavailable:shop/*', 'warning'],
  ])('with %s, one of the whole cluster is %s', (pattern, SourceUnavailable) => {
    const lost = { cluster: 'prod', sinceAt: START, databaseProblem: null };
    expect(severities(silentCluster(lost, [], { ...defaultSettings, ignoreRules: [pattern] }))).toEqual({
      SourceUnavailable,
    });
  });
});
