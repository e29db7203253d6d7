import { z } from 'zod';
import type { Autoscaler, TemporalTrigger } from '@/lib/observation';
import { SECOND } from '@/lib/time';
import {
  conditions,
  count,
  inNamespace,
  many,
  metadata,
  objectKey,
  owners,
  type Parser,
  section,
  strings,
  text,
} from './wire';

/** The build ID comes from the Deployment that it scales. */
export type LoneAutoscaler = Omit<Autoscaler, 'buildId'>;

const ties = z
  .object({ metadata: inNamespace, spec: z.object({ scaleTargetRef: z.object({ kind: text, name: z.string() }) }) })
  .transform(({ metadata, spec: { scaleTargetRef: target } }) =>
    (target.kind ?? 'Deployment') === 'Deployment' ? { parent: objectKey(metadata.namespace, target.name) } : {},
  );

const temporalTrigger = section({
  taskQueue: text,
  queueTypes: text,
  workerDeploymentBuildId: text,
  buildId: text,
}).transform(
  (wire): TemporalTrigger => ({
    taskQueue: wire.taskQueue,
    queueTypes: wire.queueTypes?.match(/[^\s,]+/g) ?? [],
    buildId: wire.workerDeploymentBuildId ?? wire.buildId,
  }),
);

const triggers = many(z.object({ type: z.string(), metadata: z.unknown().optional() }))
  .transform((all) => all.filter(({ type }) => type === 'temporal').map((trigger) => trigger.metadata))
  .pipe(z.array(temporalTrigger));

export const scaledObjectParser: Parser<LoneAutoscaler> = {
  ties,
  value: z
    .object({
      metadata: metadata.extend({ annotations: strings }),
      spec: z.object({
        idleReplicaCount: count,
        minReplicaCount: count,
        maxReplicaCount: count,
        pollingInterval: count,
        triggers,
      }),
      status: section({ conditions }),
    })
    .transform(({ metadata, spec, status }) => {
      const paused = metadata.annotations['autoscaling.keda.sh/paused'];
      const pausedReplicas = metadata.annotations['autoscaling.keda.sh/paused-replicas'];
      return {
        kind: 'ScaledObject',
        name: metadata.name,
        createdAt: metadata.creationTimestamp,
        ownedBy: null,
        min: spec.idleReplicaCount ?? spec.minReplicaCount ?? 0,
        max: spec.maxReplicaCount ?? 100,
        pollingIntervalMs: (spec.pollingInterval ?? 30) * SECOND,
        // KEDA takes any value that Go cannot read as false for true.
        paused: pausedReplicas !== undefined || !/^(0|f|F|false|False|FALSE)$/.test(paused ?? 'false'),
        pausedReplicas: /^\d+$/.test(pausedReplicas ?? '') ? Number(pausedReplicas) : null,
        conditions: status.conditions,
        triggers: spec.triggers,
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
