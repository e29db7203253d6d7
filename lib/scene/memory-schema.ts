import { z } from 'zod';
import { templatePartSchema } from '../observation/kubernetes';
import { millis } from '../observation/limits';
import { gateRunSchema, queueRefSchema } from '../observation/temporal';
import { phaseSchema } from '../views/common';
import { deploymentSchema } from '../views/deployment';
import { findingSchema } from '../views/finding';
import { breaksSchema } from '../views/timeline';
import { versionSchema } from '../views/version';
import { comparisonSchema } from '../views/work';
import { workMemorySchema } from '../work/memory-schema';
import { containerMemorySchema, podMemorySchema } from './pod-schema';
import { scalerMemorySchema } from './scaler-memory-schema';

/** Who gets new workflows, and who still has pinned ones. */
const routingSchema = z.object({
  /** When we last learned it. */
  asOfAt: millis,
  /** A time, by Temporal's clock, at which it was in force. It orders the readings and the statuses. */
  stampAt: millis.optional(),
  /** It is the controller's own change, which followed `stampAt`. */
  isPastStamp: z.boolean().optional(),
  /** As Temporal gave them. Absent while only the status has shown this routing. */
  changedAt: millis.optional(),
  revision: z.number().optional(),
  /** The latest spec whose status we have seen, and since when the status is of an earlier one. */
  generation: z.object({ latest: z.number(), lowerSinceAt: millis.optional() }).optional(),
  current: z.string().nullable(),
  ramping: z.string().nullable(),
  percentage: z.number(),
  /** Neither the status nor Temporal has given `percentage`, so it must not be stated. */
  isGuess: z.boolean().optional(),
  rampChangedAt: millis.nullable(),
  draining: z.array(z.string()),
});
export type Routing = z.infer<typeof routingSchema>;

/** A queue with no live poller. */
const queueSilenceSchema = queueRefSchema.extend({
  sinceAt: millis,
  lastPollAt: millis.nullable(),
  /** It has been judged `no-pollers`. */
  outage: z.boolean(),
  /** It was last judged `idle`. */
  asleep: z.boolean(),
  hadTask: z.boolean(),
  /** When a heartbeat last showed it saturated. */
  busyAt: millis.optional(),
  /** When the dispatch rate last showed that it takes tasks. */
  takenAt: millis.optional(),
  /** Its last poll seemed to get an activity. */
  tookLast: z.boolean().optional(),
  /** When Nexus calls last went unanswered. */
  calledAt: millis.optional(),
});
export type QueueSilence = z.infer<typeof queueSilenceSchema>;

/** A queue whose name suggests that it belongs to one pod or process. */
const podQueueSchema = z.object({
  name: z.string(),
  /** It is named after a pod or host. Otherwise it only has a UUID in its name. */
  certain: z.boolean(),
  /** It has turned out not to belong to one. */
  shared: z.boolean().optional(),
  /** The pod, or else the identity, that we saw poll it, and when that pod's worker had started. */
  owner: z.string().optional(),
  startedAt: millis.optional(),
  /** When we saw that its worker had gone. */
  leftAt: millis.optional(),
  /** It is no longer read or shown. */
  closed: z.boolean().optional(),
});
export type PodQueue = z.infer<typeof podQueueSchema>;

/** A pod that has polled, and one queue on which it should go on doing so. */
const podPollsSchema = z.object({
  pod: z.string(),
  queue: queueRefSchema,
  silence: z.object({ sinceAt: millis, lastPollAt: millis.nullable(), confirmed: z.boolean() }).optional(),
});
export type PodPolls = z.infer<typeof podPollsSchema>;

/** A phase or ramp step that is on the timeline. */
const stepSchema = z.object({
  serial: z.number(),
  phase: phaseSchema,
  percentage: z.number().nullable(),
  at: millis,
  /** Temporal or Kubernetes gave `at`, we watched it happen, or neither. */
  timing: z.enum(['told', 'seen', 'approximate']),
  /** Its time by Temporal's clock or, until we have that, the routing's stamp when we recorded it. */
  toldAt: millis.optional(),
  stampAt: millis.optional(),
  /** The stretch before it that Temporal no longer tells. `isActivation`: it began with the build's first traffic. */
  unknown: z.object({ sinceAt: millis, isActivation: z.boolean().optional() }).optional(),
});
export type Step = z.infer<typeof stepSchema>;

export const versionMemorySchema = z.object({
  buildId: z.string(),
  bornAt: millis,
  phase: phaseSchema,
  isTarget: z.boolean(),
  image: z.string().nullable(),
  registeredAt: millis.nullable(),
  queues: z.array(queueRefSchema),
  /** Temporal has listed them. Until then they may be only those on which we met its pollers. */
  queuesListed: z.boolean().optional(),
  silences: z.array(queueSilenceSchema),
  podQueues: z.array(podQueueSchema).optional(),
  podPolls: z.array(podPollsSchema).optional(),
  /** Null while we have not seen its replica count. */
  wanted: z.number().nullable(),
  /** When it last rose from zero replicas or came back as the target. */
  wokeAt: millis.nullable(),
  /** When we saw that no replica is wanted. */
  zeroAt: millis.nullable(),
  /** The same, but only if we had seen a replica wanted before. */
  fellAt: millis.optional(),
  /** The first time since it was deprecated that we saw it fall to zero. */
  scaledDownAt: millis.optional(),
  /** When we saw that a Deployment of it has no ready replica. */
  unreadyAt: millis.optional(),
  /** Oldest first. */
  gates: z.array(gateRunSchema),
  scalers: z.array(scalerMemorySchema),
  /** The build that was current when this one appeared. */
  predecessor: z.string().nullable(),
  changes: versionSchema.shape.changes,
  /** The names in each of its Deployments' pod templates, as we first saw them. */
  firstParts: z
    .array(z.object({ workload: z.string(), createdAt: millis, parts: z.array(templatePartSchema) }))
    .optional(),
  /** Its latest one as the new build. */
  comparison: comparisonSchema.optional(),
  /** The latest ones, oldest first. */
  steps: z.array(stepSchema),
  /** The serial of the last ramp step whose pollers are on the timeline. */
  pollersNoted: z.number().nullable(),
});
export type VersionMemory = z.infer<typeof versionMemorySchema>;

/** The pruned versions that no verdict needs: see `shelf.ts`. */
export const shelfSchema = z.object({
  /** Newest first. */
  versions: z.array(z.object({ buildId: z.string(), bornAt: millis, prunedAt: millis })),
  /** The pruned builds that stay off it. Should one of them come back, another must take its place. */
  standIns: z.array(z.string()),
  /** Their memories. */
  packed: z.string(),
});
export type Shelf = z.infer<typeof shelfSchema>;

/** A part of `Visibility`. Those from `pollers` on count for each finding's own version and queue. */
const needSchema = z.enum([
  'resource',
  'workloads',
  'pods',
  'autoscalers',
  'templates',
  'events',
  'controllers',
  'routing',
  'pollers',
  'backlog',
  'gates',
  'closedRuns',
  'openRuns',
  'attempts',
]);
export type Need = z.infer<typeof needSchema>;

const subjectSchema = z.object({
  /** Unique to the rule and what it fires on. */
  key: z.string(),
  rule: z.string(),
  buildId: z.string().nullable(),
  queue: z.string().nullable(),
  /** What checking it takes, besides what its rule needs. */
  needs: z.array(needSchema).optional(),
});
export type Subject = z.infer<typeof subjectSchema>;

export const trackedFindingSchema = subjectSchema.extend({
  /** When the present run of sightings began. After `closedAt` while a closed finding holds again. */
  seenAt: millis,
  /** Null until it has held long enough to fire. */
  finding: findingSchema.nullable(),
  closedAt: millis.nullable(),
  /** Since when we cannot check it. It stays set if it then closes, since we did not see that happen. */
  staleAt: millis.optional(),
  /** How long we could not check it before that. */
  unwatchedMs: millis.optional(),
  breaks: breaksSchema.optional(),
  /** As it was at its most severe, for the timeline. */
  worst: findingSchema.pick({ severity: true, summary: true, summaryMarks: true }).nullable(),
});
export type TrackedFinding = z.infer<typeof trackedFindingSchema>;

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * What one assessment hands to the next. It is stored, so a later release must read this shape:
 * a new field is optional or has a default.
 */
export const memorySchema = z.object({
  uid: z.string().nullable(),
  /** It is, or last was, a TemporalWorkerDeployment. */
  legacy: z.boolean().optional(),
  /** Kept for when it is deleted, or cannot be seen. */
  owner: z.string().optional(),
  /** Of the controller that we last saw manage it. */
  controllerVersion: z.string().optional(),
  /** The last assessment could see the controller. */
  sawController: z.boolean().optional(),
  deletedAt: millis.nullable(),
  /** The open stretch in which we are not watching. */
  gap: z.object({ sinceAt: millis, reason: z.string() }).nullable(),
  /** Kept so that links into Temporal's UI outlive the Connection. */
  temporal: z.object({ address: z.string(), namespace: z.string(), uiUrl: z.string().nullable() }).nullable(),
  /** How far Temporal's clock is behind ours. */
  clockLagMs: millis.optional(),
  routing: routingSchema.nullable(),
  /** The routing in the resource's status, as JSON, to notice when it changes. */
  reportedRouting: z.string().refine(isJson).nullable(),
  versions: z.array(versionMemorySchema),
  shelf: shelfSchema.optional(),
  pods: z.array(podMemorySchema),
  containers: z.array(containerMemorySchema).optional(),
  findings: z.array(trackedFindingSchema),
  work: workMemorySchema.optional(),
  workersHealthy: z.object({ reason: deploymentSchema.shape.workersHealthy.shape.reason, sinceAt: millis }).nullable(),
});
export type Memory = z.infer<typeof memorySchema>;
