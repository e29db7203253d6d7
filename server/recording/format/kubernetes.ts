import { z } from 'zod';
import { watchKinds } from '@/lib/observation';
import { coverage, flag, many, maybeMillis, maybeText, millis, number, problem, record, text } from './fields';

export const watches = many({
  kind: z.enum(watchKinds),
  resource: text,
  namespace: maybeText,
  coverage,
  lastGoodAt: maybeMillis,
  problem,
  narrowedTo: text.optional(),
  inUse: flag.optional(),
});

const conditions = many({
  type: text,
  status: flag.nullable(),
  reason: maybeText,
  message: maybeText,
  changedAt: maybeMillis,
});
const fingerprints = many({ name: text, hash: text });
const exit = record({ code: number, reason: maybeText, finishedAt: millis }).nullable();
const reported = {
  buildId: text,
  status: text,
  healthyAt: maybeMillis,
  drainedAt: maybeMillis,
  eligibleForDeletion: flag,
};

const resource = record({
  uid: text,
  legacy: record({ hasTwin: flag }).optional(),
  createdAt: millis,
  deletingAt: maybeMillis,
  finalizers: z.array(text),
  generation: number,
  observedGeneration: number.nullable(),
  replicas: number.nullable(),
  nestsReplicas: flag.optional(),
  connectionName: text,
  clusterConnection: flag.optional(),
  temporalNamespace: text,
  strategy: text,
  steps: many({ percentage: number, pauseMs: millis }),
  gateWorkflowType: maybeText,
  scaledownDelayMs: millis,
  deleteDelayMs: millis,
  lastModifier: text.optional(),
  target: record({
    ...reported,
    rampPercentage: number.nullable(),
    rampChangedAt: maybeMillis,
    gates: many({ workflowId: text, runId: text, taskQueue: text, status: text }),
  }).nullable(),
  current: record(reported).nullable(),
  deprecated: many(reported),
  conditions,
});

/** Kinds that the first recordings did not watch. */
const laterKinds = { legacyDeployments: 'absent', legacyConnections: 'absent', clusterConnections: 'absent' } as const;

export const kubernetes = record({
  resource: resource.nullable(),
  malformed: many({ kind: z.enum(watchKinds), name: text, reason: text }),
  connection: record({ name: text, hostPort: text }).nullable(),
  workloads: many({
    name: text,
    buildId: text,
    group: text.optional(),
    keepsOldConnection: flag.optional(),
    createdAt: millis,
    wanted: number,
    ready: number,
    scaledBy: maybeText,
    conditions,
    containers: many({
      name: text,
      image: text,
      resources: many({ name: text, value: text }),
      env: fingerprints,
      args: fingerprints,
    }),
    annotations: fingerprints,
  }),
  pods: many({
    name: text,
    hostname: maybeText,
    buildId: text,
    createdAt: millis,
    terminating: flag,
    phase: text,
    reason: maybeText,
    node: maybeText,
    conditions,
    containers: many({
      name: text,
      init: flag,
      image: text,
      imageId: maybeText,
      restarts: number,
      startedAt: maybeMillis,
      waiting: record({ reason: text, message: maybeText }).nullable(),
      exit,
      previousExit: exit,
    }),
  }),
  autoscalers: many({
    kind: z.enum(['ScaledObject', 'HorizontalPodAutoscaler']),
    name: text,
    buildId: text,
    workload: text.optional(),
    createdAt: millis,
    ownedBy: maybeText,
    min: number,
    max: number,
    pollingIntervalMs: maybeMillis,
    paused: flag,
    pausedReplicas: number.nullable(),
    pausedOnly: z.enum(['in', 'out']).optional(),
    conditions,
    triggers: many({
      taskQueue: maybeText,
      queueTypes: z.array(text),
      buildId: maybeText,
      buildFromEnv: flag.optional(),
      buildIgnored: flag.optional(),
    }),
  }),
  templates: many({
    name: text,
    kind: maybeText,
    conditions,
    versions: many({ buildId: text, resourceName: maybeText, error: maybeText }),
  }),
  events: many({
    objectKind: text,
    objectName: text,
    buildId: maybeText,
    warning: flag,
    reason: text,
    message: text,
    count: number,
    lastAt: millis,
  }),
  controllers: many({
    namespace: text,
    name: text,
    release: maybeText,
    version: maybeText,
    namespaceUid: maybeText,
    watchNamespaces: z.array(text).optional(),
    ready: number,
  }),
  coverage: z.preprocess(
    (recorded) => ({ ...laterKinds, ...Object(recorded) }),
    z.record(z.enum(watchKinds), coverage),
  ),
});
