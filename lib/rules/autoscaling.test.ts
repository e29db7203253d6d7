import { HOUR, MINUTE, SECOND } from '../format/time';
import { condition, newScaler } from '../testing/objects';
import { testRules } from '../testing/rule-table';
import { withCandidate, withDrained } from '../testing/stories';

const reset = (world) => {
  Object.assign(world, { hpas: [], templates: [] });
  for (const build of world.builds.values()) build.scaler = newScaler(build.id, 'orders', world.now);
};
const scaler = (change) => (world) => world.build('v1').autoscale(change);
const hpa =
  (reason, ownedBy = null) =>
  (world) => {
    const conditions = [condition('ScalingActive', false, reason, 'unable to get external metric')];
    world.hpas.push({
      ...newScaler('v1', '', world.now),
      kind: 'HorizontalPodAutoscaler',
      name: 'hpa-v1',
      min: 1,
      triggers: [],
      conditions,
      ownedBy,
    });
  };
const template =
  (error = null, kind = 'ScaledObject') =>
  (world) =>
    world.templates.push({
      name: 'scaler',
      kind,
      conditions: [],
      versions: [{ buildId: 'v1', resourceName: 'scaler-v1', error }],
    });
const trigger = (change) => scaler({ triggers: [{ taskQueue: 'orders', queueTypes: [], buildId: 'v1', ...change }] });

testRules('Autoscaling', {
  ScalerNotReady: {
    mend: reset,
    fires: {
      'the real error, from the Event': {
        when: (world) => world.build('v1').scalerError('x509: unknown authority'),
        notBeforeMs: 55 * SECOND,
        runMs: 70 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['fails: x509: unknown authority', 'stays at 1 replica', 'describe scaledobjects.keda.sh/scaler-v1'],
      },
      'a target, after the grace and the hold time': {
        from: withCandidate,
        when: (world) => world.build('v2').scalerError('x509: unknown authority'),
        notBeforeMs: 160 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['pending build v2'],
      },
      fallback: {
        when: scaler({ conditions: [condition('Ready', true), condition('Fallback', true, 'FallbackExists')] }),
        is: { severity: 'warning' },
        says: ['is in fallback', 'fallback replica count'],
      },
      'KEDA does not run': {
        when: scaler({ conditions: [] }),
        is: { severity: 'warning' },
        says: ['reported no status'],
      },
      'an HPA gets no metric': {
        when: hpa('FailedGetExternalMetric'),
        is: { severity: 'warning' },
        says: ['unable to get external metric', 'horizontalpodautoscalers.autoscaling/hpa-v1'],
      },
      "KEDA's own HPA gets no metric": {
        when: (world) => [scaler({})(world), hpa('FailedGetExternalMetric', 'scaler-v1')(world)],
        is: { severity: 'warning' },
        says: ['scaler-v1: unable to get external metric'],
      },
      'a template fails to apply': {
        when: template('admission denied'),
        is: { severity: 'warning' },
        says: ['Template scaler fails to apply: admission denied'],
      },
    },
    quiet: {
      'an old Event on a Ready scaler': { when: (world) => world.build('v1').scalerError('x509').scalerError(null) },
      '"Version not found" until the build registers': {
        when: (world) => world.deploy('v2').scalerError('Worker Deployment Version not found'),
      },
      'an HPA at zero': { when: (world) => [scaler({})(world), hpa('ScalingDisabled', 'scaler-v1')(world)] },
      'a drained version': { from: withDrained, when: (world) => world.build('v1').scalerError('x509') },
    },
  },

  ScalerMissing: {
    mend: scaler({}),
    fires: {
      'applied, and gone': {
        when: template(),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['is gone, and the controller will not recreate it', 'patch workerresourcetemplates.temporal.io/scaler'],
      },
    },
    quiet: {
      'it exists': { when: (world) => [template()(world), scaler({})(world)] },
      'it was never applied': { when: template('denied') },
      'a kind that we do not watch': { when: template(null, 'PodDisruptionBudget') },
      'we cannot see ScaledObjects': {
        when: (world) => [template()(world), Object.assign(world.coverage, { scaledObjects: 'failed' })],
      },
    },
  },

  ScalerPaused: {
    mend: reset,
    fires: {
      'at a count': {
        when: scaler({ paused: true, pausedReplicas: 2 }),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'info', buildId: 'v1' },
        says: ['paused at 2 replicas', 'annotate scaledobjects.keda.sh/scaler-v1 autoscaling.keda.sh/paused-'],
      },
      'where it is': { when: scaler({ paused: true }), is: { severity: 'info' }, says: ['paused at 1 replica'] },
    },
    quiet: { unpaused: { when: scaler({ conditions: [condition('Ready', true), condition('Paused', false)] }) } },
  },

  ScalerNotPerVersion: {
    mend: reset,
    fires: {
      'no build ID': {
        when: trigger({ buildId: null }),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['scales on the wrong backlog', 'names no build ID'],
      },
      'another build ID': { when: trigger({ buildId: 'v0' }), is: { severity: 'warning' }, says: ['names build v0'] },
      'another queue': {
        when: trigger({ taskQueue: 'odrers' }),
        is: { severity: 'warning' },
        says: ['names odrers, which this build does not poll', 'polls orders'],
      },
    },
    quiet: {
      'its own build and queue': { when: trigger({}) },
      'no temporal trigger': { when: scaler({ triggers: [] }) },
      'a target whose queues are not known yet': { when: (world) => world.deploy('v2').autoscale() },
    },
  },

  ReplicaOwnersConflict: {
    mend: (world) => Object.assign(world.build('v1'), { scaler: null }),
    fires: {
      'a fixed count and an autoscaler': {
        when: (world) => [scaler({})(world), Object.assign(world.resource, { replicas: 2 })],
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning' },
        says: ['fixes replicas at 2 while scaler-v1 also scales it'],
      },
      'a scaler revives a drained version': {
        from: withDrained,
        when: (world) => {
          const v1 = world.build('v1').autoscale({ min: 1 });
          world.skip(HOUR - MINUTE);
          for (const wanted of [1, 1, 1, 1, 0, 1, 0]) [v1.scale(wanted), world.run(15 * SECOND)];
        },
        runMs: 30 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['The controller scales drained build v1 to zero, and scaler-v1 scales it back up'],
      },
    },
    quiet: {
      'a fixed count alone': { when: (world) => Object.assign(world.resource, { replicas: 1 }) },
      'a drained version before its scale-down': { from: withDrained, when: scaler({ min: 1 }) },
      'no controller runs to scale it down': {
        from: withDrained,
        when: (world) => [
          scaler({ min: 1 })(world),
          Object.assign(world.controllers[0], { ready: 0 }),
          world.skip(2 * HOUR),
        ],
      },
    },
  },
});
