import { z } from 'zod';
import { authModes, credentialOrigins, gateStatuses, queueTypes, routes, waitKinds } from './kinds';
import { millis } from './limits';
import { retriesReadingSchema } from './retries';
import { problemSchema } from './source';
import { leftoverFactsSchema, openRunSchema } from './waiting';
import { countersSchema, failingQueuesSchema, failureSchema, workFactsSchema } from './work';

export const queueRefSchema = z.object({
  name: z.string(),
  type: z.enum(queueTypes),
});
export type QueueRef = z.infer<typeof queueRefSchema>;

const readingSchema = z.object({
  /** When the request was sent, by our clock: the answer is at least this new. */
  readAt: millis,
});
export type Reading = z.infer<typeof readingSchema>;

const versionSummarySchema = z.object({
  buildId: z.string(),
  status: z.enum(['inactive', 'current', 'ramping', 'draining', 'drained', 'created', 'other']),
  createdAt: millis.nullable(),
  /** When a routing change last concerned it. */
  routedAt: millis.optional(),
  firstActivatedAt: millis.nullable(),
  lastCurrentAt: millis.nullable(),
  lastDeactivatedAt: millis.nullable(),
  drainedAt: millis.nullable(),
});
export type VersionSummary = z.infer<typeof versionSummarySchema>;

const routingReadingSchema = readingSchema.extend({
  /** When a cheaper call, to a queue or for the namespace's list, last showed the same routing. */
  confirmedAt: millis.optional(),
  /** False when Temporal knows no such deployment. */
  exists: z.boolean(),
  current: z.string().nullable(),
  ramping: z.string().nullable(),
  rampPercentage: z.number(),
  /** When the ramping version or its percentage last changed. */
  rampChangedAt: millis.nullable(),
  /** When the ramping and the current version last changed. */
  rampingChangedAt: millis.optional(),
  currentChangedAt: millis.optional(),
  /** Rises with each routing change, on servers that count them. */
  revision: z.number().optional(),
  propagating: z.boolean(),
  managerIdentity: z.string().nullable(),
  versions: z.array(versionSummarySchema),
});
export type RoutingReading = z.infer<typeof routingReadingSchema>;

const backlogSchema = z.object({
  count: z.number(),
  ageMs: millis,
  /** Tasks a second, over the last 30 s. */
  dispatchRate: z.number(),
  addRate: z.number().optional(),
});
export type Backlog = z.infer<typeof backlogSchema>;

const pollerSchema = z.object({
  identity: z.string(),
  /** Both null for an unversioned worker. */
  deploymentName: z.string().nullable(),
  buildId: z.string().nullable(),
  /** By Temporal's clock. */
  polledAt: millis,
  /** Our first reading that showed this timestamp. */
  firstReadAt: millis,
  /** Our last reading that showed an older one; null if we never saw it advance. */
  priorReadAt: millis.nullable(),
  /** The poll went to a partition other than the root. */
  offRoot: z.boolean().optional(),
});
export type Poller = z.infer<typeof pollerSchema>;

const versionRefSchema = z.object({ deploymentName: z.string(), buildId: z.string() });
export type VersionRef = z.infer<typeof versionRefSchema>;

/** Who gets a queue's tasks, other than those of pinned workflows. Null stands for unversioned workers. */
const queueRoutingSchema = z.object({
  current: versionRefSchema.nullable(),
  ramping: versionRefSchema.nullable(),
  /** The share that goes to `ramping`. */
  rampPercentage: z.number(),
  /** By Temporal's clock. */
  changedAt: millis.nullable(),
});
export type QueueRouting = z.infer<typeof queueRoutingSchema>;

const queueReadingSchema = readingSchema.extend({
  ...queueRefSchema.shape,
  /** The first of the unbroken run of good readings that this one ends. */
  steadyAt: millis,
  /** The last reading at which the whole queue had no backlog. */
  emptyAt: millis.nullable(),
  /** Of every deployment and version. */
  pollers: z.array(pollerSchema),
  /** When the partitions other than the root were last read for pollers, how many with it, and whether those are all. */
  partitions: readingSchema.extend({ count: z.number(), complete: z.boolean().optional() }).optional(),
  /** Of the whole queue. */
  backlog: backlogSchema.nullable(),
  /** The last reading at which tasks had just been dispatched. */
  dispatchedAt: millis.optional(),
  /** The first of the unbroken run of readings at which Nexus calls arrived and none was dispatched. */
  unansweredAt: millis.optional(),
  /** Tasks a second, where a limit keeps them far apart. */
  rateLimit: z.number().optional(),
  /** Absent where the server does not tell. */
  routing: queueRoutingSchema.optional(),
});
export type QueueReading = z.infer<typeof queueReadingSchema>;

const versionQueuesReadingSchema = readingSchema.extend({
  buildId: z.string(),
  queues: z.array(queueRefSchema),
});
export type VersionQueuesReading = z.infer<typeof versionQueuesReadingSchema>;

const versionBacklogReadingSchema = readingSchema.extend({
  buildId: z.string(),
  queues: z.array(queueRefSchema.extend({ backlog: backlogSchema })),
});
export type VersionBacklogReading = z.infer<typeof versionBacklogReadingSchema>;

const heartbeatSchema = z.object({
  identity: z.string(),
  host: z.string().nullable(),
  taskQueue: z.string(),
  deploymentName: z.string().nullable(),
  buildId: z.string().nullable(),
  sdk: z.string().nullable(),
  beatAt: millis,
  /** Where it was described on its own, and not with the list. */
  readAt: millis.optional(),
  /** `polls` is how many it holds open. */
  slots: z.array(
    z.object({ type: z.enum(queueTypes), used: z.number(), free: z.number(), polls: z.number().optional() }),
  ),
  /** Task attempts since the worker started, and since its heartbeat before. */
  counters: z.object({ startedAt: millis, total: countersSchema, lastInterval: countersSchema }).optional(),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

const heartbeatsReadingSchema = readingSchema.extend({
  /** Those that carry this deployment's name, or come from one of its pods. */
  workers: z.array(heartbeatSchema),
});
export type HeartbeatsReading = z.infer<typeof heartbeatsReadingSchema>;

const runWaitSchema = z.object({
  kind: z.enum(waitKinds),
  /** The type of the activity or child, or the Nexus operation. */
  name: z.string().nullable(),
  attempt: z.number(),
  failure: failureSchema.nullable(),
});
export type RunWait = z.infer<typeof runWaitSchema>;

const pinnedReadingSchema = readingSchema.extend({
  buildId: z.string(),
  count: z.number(),
  oldest: z
    .object({ workflowId: z.string(), runId: z.string(), startedAt: millis, wait: runWaitSchema.optional() })
    .nullable(),
  /** The last attempt to list them, which is made less often than the count. */
  list: readingSchema
    .extend({
      /** What the count was then. */
      total: z.number(),
      /** The runs that it got: none if it failed. */
      count: z.number(),
      /** The commonest first. */
      types: z.array(z.object({ name: z.string(), count: z.number() })),
    })
    .optional(),
});
export type PinnedReading = z.infer<typeof pinnedReadingSchema>;

export const gateRunSchema = z.object({
  workflowId: z.string(),
  runId: z.string(),
  workflowType: z.string().nullable(),
  taskQueue: z.string(),
  status: z.enum(gateStatuses),
  startedAt: millis.nullable(),
  closedAt: millis.nullable(),
  timesOutAt: millis.nullable(),
  /** The innermost failure: final when closed, the latest while running. */
  failure: z.string().nullable(),
  /** What a running gate is waiting on, when that is not its own work. */
  obstacle: z
    .object({
      kind: z.enum(['workflow-task', 'activity', 'unclaimed']),
      attempts: z.number(),
      sinceAt: millis.nullable(),
    })
    .nullable(),
});
export type GateRun = z.infer<typeof gateRunSchema>;

const gateReadingSchema = readingSchema.extend({
  buildId: z.string(),
  workflowId: z.string(),
  /** Null when Temporal has no such workflow. */
  run: gateRunSchema.nullable(),
});
export type GateReading = z.infer<typeof gateReadingSchema>;

const serviceAddressSchema = z.object({
  namespace: z.string(),
  name: z.string(),
  port: z.number(),
  /** One pod of a headless Service. */
  hostname: z.string().optional(),
});
export type ServiceAddress = z.infer<typeof serviceAddressSchema>;

export const temporalFactsSchema = z.object({
  address: z.string(),
  namespace: z.string(),
  /** The Service behind `address`, while we reach it through the tunnel. */
  tunnelTo: serviceAddressSchema.optional(),
  /** Base of Temporal's UI. */
  uiUrl: z.string().nullable(),
  problem: problemSchema.nullable(),
  /** How often queues, routing, and heartbeats and pinned counts are really read, after the budget has stretched the poll interval. */
  queueIntervalMs: millis,
  routingIntervalMs: millis,
  visibilityIntervalMs: millis,
  routing: routingReadingSchema.nullable(),
  versionQueues: z.array(versionQueuesReadingSchema),
  queues: z.array(queueReadingSchema),
  backlogs: z.array(versionBacklogReadingSchema),
  heartbeats: heartbeatsReadingSchema.nullable(),
  pinned: z.array(pinnedReadingSchema),
  gates: z.array(gateReadingSchema),
  retries: z.array(retriesReadingSchema).optional(),
  work: workFactsSchema.optional(),
  /** Of this deployment's queues. Absent until the namespace has been asked. */
  failingQueues: failingQueuesSchema.optional(),
  leftovers: leftoverFactsSchema.optional(),
  /** The other deployments on this connection that should be polling, and how many of them are not. */
  neighbours: z.object({ total: z.number(), silent: z.number() }),
});
export type TemporalFacts = z.infer<typeof temporalFactsSchema>;

/** In Kubernetes. */
const permissionSchema = z.object({
  verbs: z.array(z.string()),
  resource: z.string(),
  namespace: z.string(),
  name: z.string().nullable(),
});
export type Permission = z.infer<typeof permissionSchema>;

/** What stops a call before it reaches Temporal. */
const accessBlockSchema = z.object({
  permission: permissionSchema.optional(),
  inTunnel: z.boolean().optional(),
  /** The address that the allow-list lacks. */
  notAllowed: z.string().optional(),
});
export type AccessBlock = z.infer<typeof accessBlockSchema>;

/** How we reach one Temporal namespace. Never a credential itself. */
const temporalAccessSchema = z.object({
  /** Each Connection that leads there: `namespace/name`, or a ClusterConnection's name. */
  connections: z.array(z.string()),
  mode: z.enum(authModes),
  credentialsFrom: z.enum(credentialOrigins),
  route: z.enum(routes),
  /** The client certificate. `holder` is its Secret as `namespace/name`, or its file. */
  certificate: z.object({ holder: z.string(), endsAt: millis }).nullable(),
  /** What this server has no API for, in words such as "worker heartbeats". */
  missingFeatures: z.array(z.string()),
  /** The Service that the address names, if it has the form of one and is not mapped. */
  service: serviceAddressSchema.optional(),
  obstacle: accessBlockSchema.optional(),
});
export type TemporalAccess = z.infer<typeof temporalAccessSchema>;

/** A queue of no WorkerDeployment on which tasks wait for nobody. It keeps only its latest pollers. */
const unservedQueueSchema = queueReadingSchema.extend({
  /** An open run that depends on it. */
  run: openRunSchema,
  /** The queue that was probably meant. */
  nearest: z.string().nullable(),
});
export type UnservedQueue = z.infer<typeof unservedQueueSchema>;

export const temporalStatusSchema = z.object({
  /** Tells apart two credentials for one address and namespace. */
  key: z.string(),
  hostPort: z.string(),
  /** What we dial: `hostPort`, unless a setting maps it. */
  address: z.string(),
  namespace: z.string(),
  lastGoodAt: millis.nullable(),
  problem: problemSchema.nullable(),
  /** Of deployments that cannot be read though Temporal answers. */
  ownProblems: z.array(problemSchema.extend({ deployment: z.string() })).optional(),
  /** Above 1 when the budget stretches the poll interval. */
  stretch: z.number(),
  callsPerSecond: z.number(),
  /** `namespace/name` of each deployment read through it. */
  deployments: z.array(z.string()),
  /** Of the whole namespace, and so on only one of the sources that lead there. */
  unserved: z.object({ state: z.enum(['loading', 'read', 'failed']), queues: z.array(unservedQueueSchema) }).optional(),
  /** Absent from recordings that are older than the field. */
  access: temporalAccessSchema.optional(),
});
export type TemporalStatus = z.infer<typeof temporalStatusSchema>;
