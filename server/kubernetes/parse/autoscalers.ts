import { z } from 'zod';
import { SECOND } from '@/lib/format/time';
import type { Autoscaler, TemporalTrigger } from '@/lib/observation';
import {
  conditions,
  count,
  inNamespace,
  many,
  maybe,
  metadata,
  objectKey,
  owners,
  type Parser,
  section,
  strings,
  text,
} from './wire';

/** The build ID comes from the Deployment that it scales. */
type LoneAutoscaler = Omit<Autoscaler, 'buildId'>;

const ties = z
  .object({ metadata: inNamespace, spec: z.object({ scaleTargetRef: z.object({ kind: text, name: z.string() }) }) })
  .transform(({ metadata, spec: { scaleTargetRef: target } }) =>
    (target.kind ?? 'Deployment') === 'Deployment' ? { parent: objectKey(metadata.namespace, target.name) } : {},
  );

const triggerFields = section({
  taskQueue: text,
  queueTypes: text,
  namespace: text,
  namespaceFromEnv: text,
  activationTargetQueueSize: text,
  workerDeploymentName: text,
  workerDeploymentBuildId: text,
  workerDeploymentBuildIdFromEnv: text,
  buildId: text,
  buildIdFromEnv: text,
});

/** `place` is among all triggers, and KEDA's metric names begin with it. */
const triggers = many(z.object({ type: z.string(), metadata: z.unknown().optional() }))
  .transform((all) => ({
    count: all.length,
    temporal: all.flatMap(({ type, metadata }, place) => (type === 'temporal' ? { place, metadata } : [])),
  }))
  .pipe(z.object({ count: z.number(), temporal: z.array(z.object({ place: z.number(), metadata: triggerFields })) }));

function metricSpelling(name: string): string {
  return name.toLowerCase().replace(/[/.:%()]/g, '-');
}

function toTrigger(
  { place, metadata: wire }: z.infer<typeof triggers>['temporal'][number],
  metrics: string[],
  hasFormula: boolean,
): TemporalTrigger {
  const metric = metrics.map(metricSpelling).find((name) => name.startsWith(`s${place}-temporal-`)) ?? '';
  const { taskQueue, workerDeploymentBuildId: build } = wire;
  // A KEDA that reads the build ID ends the metric's name with it, and an older one with the queue.
  const ignored =
    build && taskQueue && metric.endsWith(metricSpelling(taskQueue)) && !metric.endsWith(metricSpelling(build));
  const activation = hasFormula ? undefined : wire.activationTargetQueueSize?.match(/^\d{1,15}$/)?.[0];
  return {
    taskQueue,
    queueTypes: wire.queueTypes?.match(/[^\s,]+/g) ?? [],
    buildId: build ?? wire.buildId,
    ...((wire.workerDeploymentBuildIdFromEnv ?? wire.buildIdFromEnv) && { buildFromEnv: true }),
    ...(ignored && { buildIgnored: true }),
    ...(wire.workerDeploymentName && { deploymentName: wire.workerDeploymentName }),
    ...((wire.namespace || !wire.namespaceFromEnv) && { namespace: wire.namespace ?? 'default' }),
    ...(activation && { activation: Number(activation) }),
  };
}

/** KEDA takes any value that Go cannot read as false for true. */
function isOn(annotations: Record<string, string>, name: string): boolean {
  return !/^(0|f|F|false|False|FALSE)$/.test(annotations[`autoscaling.keda.sh/${name}`] ?? 'false');
}

export const scaledObjectParser: Parser<LoneAutoscaler> = {
  ties,
  value: z
    .object({
      metadata: metadata.extend({ annotations: strings }),
      spec: z.object({
        idleReplicaCount: count,
        minReplicaCount: count,
        maxReplicaCount: count,
        pollingInterval: maybe(z.int32()),
        cooldownPeriod: maybe(z.int32()),
        advanced: section({ scalingModifiers: section({ formula: text }) }),
        triggers,
      }),
      status: section({ conditions, externalMetricNames: many(z.string()) }),
    })
    .transform(({ metadata, spec, status }) => {
      const pausedReplicas = metadata.annotations['autoscaling.keda.sh/paused-replicas'];
      const paused = pausedReplicas !== undefined || isOn(metadata.annotations, 'paused');
      const directions = (['in', 'out'] as const).filter((way) => isOn(metadata.annotations, `paused-scale-${way}`));
      return {
        kind: 'ScaledObject',
        name: metadata.name,
        createdAt: metadata.creationTimestamp,
        ownedBy: null,
        min: spec.idleReplicaCount ?? spec.minReplicaCount ?? 0,
        ...(spec.idleReplicaCount === 0 && !!spec.minReplicaCount && { activeMin: spec.minReplicaCount }),
        max: spec.maxReplicaCount ?? 100,
        pollingIntervalMs: (spec.pollingInterval ?? 30) * SECOND,
        cooldownMs: (spec.cooldownPeriod ?? 300) * SECOND,
        paused,
        ...(!paused && directions.length === 1 && { pausedOnly: directions[0] }),
        pausedReplicas: /^\d+$/.test(pausedReplicas ?? '') ? Number(pausedReplicas) : null,
        conditions: status.conditions,
        triggers: spec.triggers.temporal.map((trigger) =>
          toTrigger(trigger, status.externalMetricNames, spec.advanced.scalingModifiers.formula !== null),
        ),
        ...(spec.triggers.count > spec.triggers.temporal.length && { otherTriggers: true }),
      };
    }),
};

export const hpaParser: Parser<LoneAutoscaler> = {
  ties,
  value: z
    .object({
      metadata: metadata.extend({ ownerReferences: owners }),
      spec: z.object({ minReplicas: count, maxReplicas: z.number() }),
      status: section({ conditions }),
    })
    .transform(({ metadata, spec, status }) => ({
      kind: 'HorizontalPodAutoscaler',
      name: metadata.name,
      createdAt: metadata.creationTimestamp,
      ownedBy: metadata.ownerReferences.find(({ kind }) => kind === 'ScaledObject')?.name ?? null,
      min: spec.minReplicas ?? 1,
      max: spec.maxReplicas,
      pollingIntervalMs: null,
      paused: false,
      pausedReplicas: null,
      conditions: status.conditions,
      triggers: [],
    })),
};
