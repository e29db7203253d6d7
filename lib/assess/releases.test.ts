import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../format/time';
import { kubernetesHits } from '../rules/kubernetes-unavailable';
import { bothTypes, condition, newScaler, newWorkload, START } from '../testing/objects';
import { settled, World } from '../testing/world';

const wholeEvents = (world) => world.timeline().filter(({ buildId }) => buildId === null);
const words = (finding) => JSON.stringify(finding);
const healths = (world) => [...new Set(world.views.map(({ health }) => health))];

function legacyWorld() {
  const world = new World();
  world.resource.legacy = { hasTwin: false };
  world.controllers[0].version = '1.6.0';
  world.coverage.workerDeployments = 'absent';
  settled({}, world).views.length = 0;
  return world;
}

function report(world, ...conditions) {
  world.statusFrozen = true;
  world.resource.conditions = conditions;
  return world.run(2 * MINUTE);
}

describe('the legacy kind', () => {
  test('the rename and the upgrade are on one history', () => {
    const world = legacyWorld();
    world.coverage.workerDeployments = 'synced';
    world.controllers[0].version = '1.7.0';
    Object.assign(world.run().resource, { uid: 'twin', legacy: undefined });
    expect(wholeEvents(world.run(3 * MINUTE))).toMatchObject([
      { kind: 'controller-changed', summary: 'The controller is upgraded from 1.6.0 to 1.7.0', approximate: false },
      { kind: 'deployment-renamed', summary: 'The WorkerDeployment takes over from the TemporalWorkerDeployment' },
    ]);
    expect([healths(world), world.view.kind]).toEqual([['healthy'], 'WorkerDeployment']);
  });

  test.each([
    [{ workerDeployments: 'absent' }, true],
    [{ workerDeployments: 'failed' }, false],
    [{ workerDeployments: 'synced', legacyDeployments: 'failed' }, false],
    [{ workerDeployments: 'absent', legacyDeployments: 'absent' }, false],
  ])('with %j, that it is missing means deleted: %s', (coverage, deleted) => {
    const world = legacyWorld();
    Object.assign(world.coverage, coverage);
    const { view } = Object.assign(world, { deleted: true }).run();
    expect([view.deletedAt !== null, view.verdict.includes('TemporalWorkerDeployment')]).toEqual([deleted, deleted]);
  });

  test("controller 1.3's only condition is understood, and the command names the old kind", () => {
    const world = report(legacyWorld(), condition('TemporalConnectionHealthy', false, 'AuthSecretInvalid'));
    expect(words(world.finding('ReconcileBlocked'))).toMatch(
      /TemporalConnection's Secret.*The TemporalWorkerDeployment has.*describe temporalworkerdeployments/,
    );
  });

  test.each([
    ['1.3.1', 'jo@laptop', true],
    ['1.3.1', 'twc/system', false],
    ['1.4.0', 'jo@laptop', false],
  ])('controller %s yields to %s: %s', (version, lastModifier, yields) => {
    const world = legacyWorld();
    world.controllers[0].version = version;
    Object.assign(world.resource, { lastModifier });
    world.deploy('v2').start();
    expect(words(world.run(3 * MINUTE).finding('RolloutStalled')).includes('acts as if Manual')).toBe(yields);
  });

  test('no conditions at all are fine', () => {
    expect(report(legacyWorld()).view).toMatchObject({ health: 'healthy', findings: [] });
  });
});

test('a controller that changed while Rollcall was stopped is marked as approximate, and losing sight is no change', () => {
  const world = settled();
  const [controller] = world.controllers.splice(0);
  world.run().stopRollcall().controllers = [{ ...controller, version: '1.9.0' }];
  world.skip(HOUR).startRollcall().run();
  expect(world.timeline().filter(({ kind }) => kind === 'controller-changed')).toMatchObject([
    { summary: 'The controller is rolled back from 1.12.0 to 1.9.0', approximate: true },
  ]);
});

describe('newer controllers', () => {
  test.each([
    [
      'a reason that we do not know, while it retries',
      'Novel',
      [condition('Reconciling', true)],
      false,
      /Novel.*keeps trying/,
    ],
    ['Stalled', 'InvalidSpec', [condition('Stalled', true)], false, /will not mend/],
    ['a rollout', 'Ramping', [condition('Reconciling', true), condition('Stalled', false)], true, /^none$/],
  ])('kstatus: %s', (_, reason, more, progressing, says) => {
    const world = report(settled(), condition('Ready', false, reason), condition('Progressing', progressing), ...more);
    expect(words(world.finding('ReconcileBlocked')) ?? 'none').toMatch(says);
  });

  test('WorkersHealthy is evidence, never the verdict', () => {
    const world = report(settled(), condition('WorkersHealthy', false, 'NoActivePollers'));
    expect(world.view.health).toBe('healthy');
    expect(world.version().controller.differences).toEqual([expect.stringContaining('We see live pollers')]);
    world.build('v1').crashLoop();
    report(world, condition('WorkersHealthy', true, 'PollersHealthy'));
    expect(words(world.finding('NoActivePollers'))).toContain('The controller says PollersHealthy, because');
  });

  test('a replica count under spec.deployment is patched there', () => {
    const world = settled();
    Object.assign(world.resource, { replicas: 2, nestsReplicas: true });
    world.build('v1').autoscale();
    const { nextSteps } = world.run(2 * MINUTE).finding('ReplicaOwnersConflict');
    expect(nextSteps[0].command).toContain('{"spec":{"deployment":{"replicas":null}}}');
  });

  test('one worker group may rest at zero while another polls', () => {
    const world = settled({ queues: bothTypes('orders', 'reports') });
    world.groups = [{ ...newWorkload('v1', START), name: 'reports-v1', group: 'reports' }];
    world.hpas = [{ ...newScaler('v1', 'reports', START), workload: 'reports-v1', min: 0 }];
    world.build('v1').set({ queues: bothTypes('orders') });
    world.run(4 * MINUTE);
    expect([world.badge('v1', 'workflow', 'reports').state, world.view.health]).toEqual(['idle', 'healthy']);
    expect(world.version().groups).toMatchObject([{ ready: 1 }, { name: 'reports', wanted: 0 }]);
    world.build('v1').crashLoop();
    expect(world.run().badge().state).toBe('no-pollers');
  });

  test('a version on an older connection is unknown, and red only on evidence', () => {
    const world = settled();
    world.deploy('v2').start();
    world.run().temporal.pinned.set('v1', 1);
    world.temporal.promote('v2');
    const old = world.build('v1').set({ frozen: true });
    old.workload.keepsOldConnection = true;
    expect(world.run(6 * MINUTE).badge()).toMatchObject({ state: 'unknown', reason: expect.stringContaining('older') });
    expect(world.view.findings).toEqual([]);
    old.enqueue(3);
    expect(world.run(MINUTE).badge().state).toBe('no-pollers');
  });
});

test.each([
  ['paused for scaling in', { pausedOnly: 'in' }, [condition('Ready', true), condition('Paused', true)], 'idle'],
  [
    'paused for scaling out',
    { pausedOnly: 'out' },
    [condition('Ready', true), condition('Paused', true)],
    'no-pollers',
  ],
  ['not Ready for its HPA alone', {}, [condition('Ready', false, 'HPAMetricsUnavailable')], 'idle'],
])('at zero under a KEDA scaler that is %s', (_, change, conditions, state) => {
  const world = settled();
  world
    .build('v1')
    .autoscale({ min: 0, conditions, ...change })
    .scale(0);
  expect(world.run(3 * MINUTE).badge().state).toBe(state);
});

test('a KEDA that ignores the build ID is named', () => {
  const world = settled();
  world.build('v1').autoscale().scaler.triggers[0].buildIgnored = true;
  expect(words(world.run(2 * MINUTE).finding('ScalerNotPerVersion'))).toContain('Upgrade KEDA to 2.20');
});

describe('without pods', () => {
  function blindToPods(worker) {
    const world = settled(worker);
    world.coverage.pods = 'failed';
    world.judge = (
      (judge) =>
      (seen, ...rest) =>
        judge({ ...seen, kubernetes: { ...seen.kubernetes, pods: [] } }, ...rest)
    )(world.judge);
    world.run().build('v1').crashLoop();
    return world.run();
  }

  test('no ready replica is unknown at once, and an outage once the poller times out', () => {
    const world = blindToPods({});
    expect([world.badge().state, world.view.health]).toEqual(['unknown', 'unknown']);
    expect(words(world.run(2 * MINUTE).finding('NoActivePollers'))).toContain('0 of 1 replica ready');
  });

  test('a worker that is seen to poll after that is green again', () => {
    expect(blindToPods({ elsewhere: true }).run(MINUTE).view.health).toBe('healthy');
  });
});

test.each([
  [{ kind: 'clusterConnections' }, []],
  [{ kind: 'legacyConnections' }, []],
  [{ kind: 'legacyDeployments' }, ['info']],
  [{ kind: 'workerDeployments', narrowedTo: 'shop' }, ['info']],
  [{ kind: 'clusterConnections', inUse: true }, ['warning']],
])('an hour of a forbidden %j', (watch, severities) => {
  const problem = { kind: 'forbidden', detail: 'no', sinceAt: START };
  const watches = [{ resource: 'things', namespace: null, coverage: 'failed', lastGoodAt: null, problem, ...watch }];
  const hits = kubernetesHits({ context: null, server: 'api', watches }, START + HOUR);
  expect(hits.map(({ severity = 'info' }) => severity)).toEqual(severities);
  for (const hit of hits) expect(words(hit.nextSteps)).toContain('get, list and watch on things');
});
