import { describe, expect, test } from 'vitest';
import { MINUTE } from '../format/time';
import { bothTypes, condition, newScaler } from '../testing/objects';
import { asleep, withDrained, withDraining } from '../testing/stories';
import { settled } from '../testing/world';

const words = ({ summary, evidence, nextSteps }) =>
  [summary, ...evidence.map(({ text }) => text), ...nextSteps.map(({ text }) => text)].join('\n');
const commands = ({ nextSteps }) =>
  nextSteps.flatMap(({ command }) => command?.replace('kubectl --context prod -n shop ', '') ?? []);
const trigger = (change) => ({ taskQueue: 'orders', queueTypes: [], buildId: 'v1', ...change });
const hpa = (world, change) => ({
  ...newScaler('v1', '', world.now),
  kind: 'HorizontalPodAutoscaler',
  name: 'hpa-v1',
  pollingIntervalMs: null,
  triggers: [],
  conditions: [condition('ScalingActive', true, 'ValidMetricFound')],
  ...change,
});
const disabled = [condition('ScalingActive', false, 'ScalingDisabled')];

describe('the autoscaler of a build that has not registered', () => {
  const notFound = 'failed to describe worker deployment version: Worker Deployment Version not found';
  const five = 'error parsing temporal metadata: unable to set param "targetQueueSize" value "five"';
  const checkFailed = (message) => ({ conditions: [condition('Ready', false, 'ScaledObjectCheckFailed', message)] });
  function scalerAfter(change, runMs = 5000) {
    const world = settled();
    change(world.deploy('v2'), world);
    return { world, view: world.run(runMs).version('v2').autoscalers[0] };
  }

  test.each([
    ['a parse error', (v2) => v2.autoscale(checkFailed(`failed to ensure HPA: ${five}`)), five],
    [
      'a parse error that only an Event has, as in older releases',
      (v2, world) => {
        v2.autoscale(checkFailed('failed to ensure HPA')).warn('ScaledObject', 'scaler-v2', 'KEDAScalerFailed', five);
        world.run();
        v2.warn('ScaledObject', 'scaler-v2', 'ScaledObjectCheckFailed', 'failed to ensure HPA');
      },
      five,
    ],
    ['a parse error after "Version not found"', (v2) => v2.scalerError(notFound).autoscale(checkFailed(five)), five],
    ['bad credentials', (v2) => v2.scalerError('Request unauthorized.'), 'Request unauthorized.'],
    [
      'an error of one of two triggers',
      (v2, world) => {
        v2.autoscale({ triggers: [trigger({ buildId: 'v2' }), trigger({ buildId: 'v2' })] }).scalerError('x509');
        world.run();
        v2.scalerError(notFound);
      },
      'x509',
    ],
    [
      'an error that no Event explains',
      (v2) => v2.autoscale({ conditions: [condition('Ready', false, 'TriggerError', 'Triggers do not work')] }),
      'Triggers do not work',
    ],
    ['a trigger for another build', (v2) => v2.autoscale({ triggers: [trigger({})] }).scalerError(notFound), notFound],
  ])('is not ready with %s', (_, change, error) => {
    const { view } = scalerAfter(change);
    expect(view).toMatchObject({ ready: false, waitingForVersion: false, error: expect.stringContaining(error) });
  });

  test('waits, while Temporal does not know the build or an HPA has no metric of it', () => {
    expect(scalerAfter((v2) => v2.scalerError(notFound)).view.waitingForVersion).toBe(true);
    const failing = (message) => (_, world) => {
      const conditions = [condition('ScalingActive', false, 'FailedGetExternalMetric', message)];
      world.hpas = [hpa(world, { buildId: 'v2', min: 1, conditions })];
    };
    expect(scalerAfter(failing('no metrics returned from external metrics API')).view.waitingForVersion).toBe(true);
    expect(scalerAfter(failing('the server could not find the requested resource')).view.waitingForVersion).toBe(false);
  });

  test('gets no startup grace for a spec that KEDA rejects', () => {
    const { world } = scalerAfter((v2) => v2.autoscale(checkFailed(five)), 70_000);
    expect(world.finding('ScalerNotReady').summary).toContain(five);
  });
});

describe('a version at zero whose tasks wait', () => {
  function waiting(change, queue = {}) {
    const world = asleep(settled({ queues: bothTypes('orders', 'refunds') }));
    world.build('v1').autoscale(change).enqueue(2, queue);
    return world.run(4 * MINUTE).finding('ScaledToZero');
  }

  test.each([
    [[{ queueTypes: ['activity'] }], {}, 'counts no workflow tasks, because queueTypes is activity'],
    [[{ queueTypes: ['workflow'] }], { type: 'activity' }, 'counts no activity tasks, because queueTypes is workflow'],
    [[{ queueTypes: ['Workflow'] }], {}, 'queueTypes is Workflow'],
    [[{}], { name: 'refunds' }, 'has no trigger whose taskQueue is refunds'],
    [[{}, { taskQueue: 'refunds', queueTypes: ['activity'] }], { name: 'refunds' }, 'queueTypes is activity'],
    [[{ buildId: 'v0' }], {}, 'its trigger names build v0'],
    [[{ namespace: 'staging' }], {}, 'its trigger reads Temporal namespace staging'],
    [[{ deploymentName: 'orders' }], {}, 'workerDeploymentName is orders'],
    [[{ activation: 2 }], {}, 'activationTargetQueueSize is 2'],
    [[{ activation: 1, namespace: 'default', deploymentName: 'shop/orders' }], {}, 'does not wake it'],
    [[{ queueTypes: ['activity'] }, { queueTypes: ['workflow'] }], {}, 'does not wake it, though tasks wait'],
    [[{ buildId: null }], {}, 'does not wake it, though tasks wait'],
  ])('under the triggers %j, on %j', (triggers, queue, cause) => {
    expect(waiting({ triggers: triggers.map(trigger) }, queue).summary).toContain(cause);
  });

  test('is not "about to wake" for tasks that no trigger counts, and gets no startup grace', () => {
    const world = asleep();
    const v1 = world.build('v1').autoscale({ triggers: [trigger({ queueTypes: ['activity'] })] });
    v1.enqueue(1);
    expect(world.run(20_000).badge().reason).toBe('at zero, and no trigger counts these tasks');
    expect(world.run(30_000).finding('ScaledToZero')).toBeDefined();
  });

  test('is kept up by a minimum, since KEDA would undo a scaling by hand', () => {
    expect(commands(waiting({ triggers: [trigger({ queueTypes: ['activity'] })] }))).toEqual([
      `patch scaledobjects.keda.sh/scaler-v1 --type=merge -p '{"spec":{"minReplicaCount":1,"idleReplicaCount":null}}'`,
      'scale deployment orders-v1 --replicas=1',
    ]);
  });

  test('keeps the minimum that it has while active', () => {
    const [patch] = commands(waiting({ activeMin: 5, triggers: [trigger({ queueTypes: ['activity'] })] }));
    expect(patch).toContain('{"minReplicaCount":5,"idleReplicaCount":null}');
  });

  test('is not blamed on a pause that only stops scaling in', () => {
    const finding = waiting({ paused: true, pausedOnly: 'in', triggers: [trigger({ queueTypes: ['activity'] })] });
    expect(finding.summary).toContain('queueTypes');
  });
});

test.each([
  [{}, 'it counts no activity tasks, because queueTypes is workflow'],
  [{ otherTriggers: true }, undefined],
  [{ max: 1 }, undefined],
])('saturated workers under a trigger that leaves their tasks out, with %j', (change, cause) => {
  const world = settled({ heartbeats: true });
  const v1 = world.build('v1').autoscale({ min: 1, triggers: [trigger({ queueTypes: ['workflow'] })], ...change });
  expect(world.run(3 * MINUTE).view.findings).toEqual([]);
  v1.set({ saturated: true }).enqueue(40, { type: 'activity' });
  expect(
    world
      .run(4 * MINUTE)
      .finding('ScalerNotPerVersion')
      ?.summary.split(': ')[1],
  ).toBe(cause);
});

describe('a version at zero under an HPA', () => {
  function atZero(change) {
    const world = settled();
    world.hpas = [hpa(world, change)];
    world.build('v1').scale(0);
    return world.run(3 * MINUTE);
  }

  test('sleeps if the HPA took it there and still reads its metric', () => {
    const world = atZero({});
    expect([world.badge().state, world.view.findings]).toEqual(['idle', []]);
    expect(world.view.rollout.next.sentence).toBe('Its HPA wakes it on demand');
    world.build('v1').enqueue(2);
    const finding = world.run(4 * MINUTE).finding('ScaledToZero');
    expect(finding.summary).toContain('hpa-v1 does not wake it, though tasks wait');
    expect(commands(finding)[0]).toContain(`autoscaling/hpa-v1 --type=merge -p '{"spec":{"minReplicas":1}}'`);
  });

  test.each([0, 1])('is down if someone else did, with a minimum of %i', (min) => {
    const finding = atZero({ min, conditions: disabled }).finding('ScaledToZero');
    expect(finding).toMatchObject({ severity: 'critical' });
    expect(finding.summary).toContain('an HPA wakes only what it scaled to zero itself');
    expect(commands(finding).at(-1)).toBe('scale deployment orders-v1 --replicas=1');
  });

  test('is not what holds up a sunset', () => {
    const world = withDrained();
    world.hpas = [hpa(world, { min: 1 })];
    expect(words(world.skip(90 * MINUTE).finding('SunsetOverdue'))).toContain('The controller is not acting on it');
  });
});

describe('the way to end a stuck deletion', () => {
  const pause = 'annotate scaledobjects.keda.sh/scaler-v1 autoscaling.keda.sh/paused-replicas=0 --overwrite';
  const scale = 'scale deployment orders-v1 --replicas=0';
  const remove = 'delete horizontalpodautoscalers.autoscaling/hpa-v1';
  test.each([
    ['KEDA', (v1) => v1.autoscale({ min: 1 }), [pause, scale]],
    ['KEDA at zero, which a task would wake', (v1) => v1.autoscale().scale(0), [pause]],
    ['KEDA, paused at a count', (v1) => v1.autoscale({ paused: true, pausedReplicas: 1 }), [pause, scale]],
    ['KEDA, paused at zero', (v1) => v1.autoscale({ paused: true, pausedReplicas: 0 }), [scale]],
    [
      'KEDA, of which only the HPA can be read',
      (_, world) => {
        world.hpas = [hpa(world, { min: 1, ownedBy: 'scaler-v1' })];
        world.coverage.scaledObjects = 'failed';
      },
      [pause, scale],
    ],
    ['an HPA, which stops at zero', (_, world) => world.hpas.push(hpa(world, { min: 1 })), [scale]],
    ['an HPA that scales from zero', (_, world) => world.hpas.push(hpa(world, {})), [remove, scale]],
  ])('under %s', (_, change, wanted) => {
    const world = settled();
    change(world.build('v1'), world);
    world.resource.deletingAt = world.now;
    const finding = world
      .run()
      .skip(11 * MINUTE)
      .finding('DeletionStuck');
    expect(commands(finding).filter((command) => !/^(describe|kubectl)/.test(command))).toEqual(wanted);
  });
});

test.each([
  ['1.12.0', 'should scale a draining version back up'],
  ['1.16.0', 'may leave a draining version at zero, for its autoscaler to wake'],
  ['dev', 'From 1.16 they may leave that to its autoscaler'],
])('a draining version at zero with an autoscaler, under controller %s', (version, clue) => {
  const world = withDraining();
  world.controllers[0].version = version;
  world.build('v1').autoscale().scale(0).enqueue(1);
  expect(words(world.run(4 * MINUTE).finding('ScaledToZero'))).toContain(clue);
});

test('another Temporal namespace is a suspect when Ready pods are silent', () => {
  const world = settled();
  world.build('v1').set({ frozen: true });
  const finding = world.run(4 * MINUTE).finding('ReadyButNotPolling');
  expect(finding.summary).toContain('polls another Temporal namespace');
  expect(words(finding)).toContain('namespace default at temporal.example:7233');
});
