import { z } from 'zod';
import {
  type ClusterObservation,
  gateStatuses,
  type Observation,
  problemKinds,
  queueTypes,
  watchKinds,
} from '@/lib/observation';

/**
 * Version 1 of the recording format. Every later release must read it, so when an observation's type changes,
 * give the new field a default here, or add a version.
 */
export const FORMAT = 'rollcall-recording';
export const VERSION = 1;
export const LONGEST_LINE_BYTES = 4 * 1024 * 1024;

const text = z.string();
const maybeText = text.nullable();
const number = z.number();
const flag = z.boolean();
// Up to the year 5138, so that any sum of two is still a date.
const millis = z.number().min(-1e14).max(1e14);
const maybeMillis = millis.nullable();
const record = z.object;
const many = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodArray<z.ZodObject<Shape>> => z.array(z.object(shape));

export const headerSchema = record({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  clusters: z.array(text).min(1),
  /** The readings were paced for these, so they are judged by these. */
  settings: record({
    pollIntervalMs: millis,
    pollerTimeoutMs: millis,
    startupGraceMs: millis,
    holdTimeMs: millis,
    ignoreTaskQueues: z.array(text),
  }),
});
export type Header = z.infer<typeof headerSchema>;

/** `of` is a cluster, or `cluster/namespace/name`. `change` is from the last line about the same one. */
export const lineSchema = record({ at: millis, of: text, change: z.unknown().optional() });

const coverage = z.enum(['synced', 'absent', 'loading', 'failed']);
const problem = record({ kind: z.enum(problemKinds), detail: text, sinceAt: millis }).nullable();

export const clusterSchema: z.ZodType<ClusterObservation> = record({
  cluster: text,
  context: maybeText,
  server: text,
  watches: many({
    kind: z.enum(watchKinds),
    resource: text,
    namespace: maybeText,
    coverage,
    lastGoodAt: maybeMillis,
    problem,
  }),
  temporal: many({
    key: text,
    hostPort: text,
    address: text,
    namespace: text,
    lastGoodAt: maybeMillis,
    problem,
    stretch: number,
    callsPerSecond: number,
    deployments: z.array(text),
  }),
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
  createdAt: millis,
  deletingAt: maybeMillis,
  finalizers: z.array(text),
  generation: number,
  observedGeneration: number.nullable(),
  replicas: number.nullable(),
  connectionName: text,
  temporalNamespace: text,
  strategy: text,
  steps: many({ percentage: number, pauseMs: millis }),
  gateWorkflowType: maybeText,
  scaledownDelayMs: millis,
  deleteDelayMs: millis,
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

const kubernetes = record({
  resource: resource.nullable(),
  malformed: many({ kind: z.enum(watchKinds), name: text, reason: text }),
  connection: record({ name: text, hostPort: text }).nullable(),
  workloads: many({
    name: text,
    buildId: text,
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
    createdAt: millis,
    ownedBy: maybeText,
    min: number,
    max: number,
    pollingIntervalMs: maybeMillis,
    paused: flag,
    pausedReplicas: number.nullable(),
    conditions,
    triggers: many({ taskQueue: maybeText, queueTypes: z.array(text), buildId: maybeText }),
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
    ready: number,
  }),
  coverage: z.record(z.enum(watchKinds), coverage),
});

const queueType = z.enum(queueTypes);
const queue = { name: text, type: queueType };
const backlog = record({ count: number, ageMs: millis, dispatchRate: number });
const ofBuild = { readAt: millis, buildId: text };
const worker = { identity: text, deploymentName: maybeText, buildId: maybeText };

const temporal = record({
  address: text,
  namespace: text,
  uiUrl: maybeText,
  problem,
  queueIntervalMs: millis,
  routingIntervalMs: millis,
  visibilityIntervalMs: millis,
  routing: record({
    readAt: millis,
    exists: flag,
    current: maybeText,
    ramping: maybeText,
    rampPercentage: number,
    rampChangedAt: maybeMillis,
    propagating: flag,
    managerIdentity: maybeText,
    versions: many({
      buildId: text,
      status: z.enum(['inactive', 'current', 'ramping', 'draining', 'drained', 'created', 'other']),
      createdAt: maybeMillis,
      firstActivatedAt: maybeMillis,
      lastCurrentAt: maybeMillis,
      lastDeactivatedAt: maybeMillis,
      drainedAt: maybeMillis,
    }),
  }).nullable(),
  versionQueues: many({ ...ofBuild, queues: many(queue) }),
  queues: many({
    ...queue,
    readAt: millis,
    steadyAt: millis,
    emptyAt: maybeMillis,
    pollers: many({ ...worker, polledAt: millis, firstReadAt: millis, priorReadAt: maybeMillis }),
    backlog: backlog.nullable(),
  }),
  backlogs: many({ ...ofBuild, queues: many({ ...queue, backlog }) }),
  heartbeats: record({
    readAt: millis,
    workers: many({
      ...worker,
      host: maybeText,
      taskQueue: text,
      sdk: maybeText,
      beatAt: millis,
      slots: many({ type: queueType, used: number, free: number }),
    }),
  }).nullable(),
  pinned: many({
    ...ofBuild,
    count: number,
    oldest: record({ workflowId: text, runId: text, startedAt: millis }).nullable(),
  }),
  gates: many({
    ...ofBuild,
    workflowId: text,
    run: record({
      workflowId: text,
      runId: text,
      workflowType: maybeText,
      taskQueue: text,
      status: z.enum(gateStatuses),
      startedAt: maybeMillis,
      closedAt: maybeMillis,
      timesOutAt: maybeMillis,
      failure: maybeText,
      obstacle: record({
        kind: z.enum(['workflow-task', 'activity', 'unclaimed']),
        attempts: number,
        sinceAt: maybeMillis,
      }).nullable(),
    }).nullable(),
  }),
  neighbours: record({ total: number, silent: number }),
});

export const observationSchema: z.ZodType<Observation> = record({
  ref: record({ cluster: text, namespace: text, name: text }),
  context: maybeText,
  kubernetes,
  temporal: temporal.nullable(),
});
