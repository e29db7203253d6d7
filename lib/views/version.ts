import { z } from 'zod';
import { gateStatuses, queueTypes, templateAreas, waitKinds } from '../observation';
import {
  conditionSchema,
  healthSchema,
  linkSchema,
  phaseSchema,
  queueStateSchema,
  sentenceSchema,
  time,
  verdictSchema,
} from './common';
import { nextStepSchema } from './finding';
import { comparisonSchema, workSchema } from './work';

export const pollerSchema = z.object({
  identity: z.string(),
  state: z.enum(['live', 'stale', 'ghost']),
  pod: z.string().nullable(),
  lastPollAt: time,
  sdk: z.string().nullable(),
  slots: z.object({ used: z.number(), free: z.number() }).nullable(),
});
export type PollerView = z.infer<typeof pollerSchema>;

export const backlogSchema = z.object({ count: z.number(), ageSeconds: z.number() });

export const taskQueueSchema = z.object({
  name: z.string(),
  type: z.enum(queueTypes),
  state: queueStateSchema,
  health: healthSchema,
  reason: z.string().describe('Why, in a few words'),
  borrowed: z.boolean().describe('The version has not registered, so this is a queue we expect it to poll'),
  livePollers: z.number().nullable(),
  backlog: backlogSchema.nullable(),
  pollers: z.array(pollerSchema),
  readAt: time.nullable(),
  url: z.string().nullable(),
});
export type TaskQueueView = z.infer<typeof taskQueueSchema>;

export const gateSchema = z.object({
  workflowId: z.string(),
  runId: z.string(),
  workflowType: z.string().nullable(),
  taskQueue: z.string(),
  status: z.enum(gateStatuses),
  failure: z.string().nullable(),
  url: z.string().nullable(),
  startedAt: time.nullable(),
  closedAt: time.nullable(),
});
export type GateView = z.infer<typeof gateSchema>;

const autoscalerSchema = z.object({
  kind: z.string(),
  name: z.string(),
  ready: z.boolean().nullable(),
  waitingForVersion: z.boolean().describe('Not ready only because the build has yet to register, which is normal'),
  paused: z.boolean(),
  min: z.number(),
  max: z.number(),
  atMaximum: z.boolean(),
  error: z.string().nullable(),
  conditions: z.array(conditionSchema),
});
export type AutoscalerView = z.infer<typeof autoscalerSchema>;

const podSchema = z.object({
  name: z.string(),
  ready: z.boolean(),
  failing: z.boolean().describe('Its worker crashes or cannot start'),
  status: z.string().describe('As kubectl words it, such as Running or CrashLoopBackOff'),
  detail: z.string().nullable(),
  restarts: z.number(),
  node: z.string().nullable(),
  createdAt: time,
  links: z.array(linkSchema),
});
export type PodView = z.infer<typeof podSchema>;

const kubernetesEventSchema = z.object({
  at: time,
  warning: z.boolean(),
  object: z.string(),
  reason: z.string(),
  message: z.string(),
  count: z.number(),
});
export type KubernetesEventView = z.infer<typeof kubernetesEventSchema>;

const changeSchema = z.object({
  area: z.enum(['container', 'queues', 'template', ...templateAreas]),
  container: z.string().nullable(),
  name: z.string(),
  change: z.enum(['added', 'removed', 'changed']),
  from: z.string().nullable().describe('Only for images and resources: we never hold the other values'),
  to: z.string().nullable(),
  drift: z
    .object({ by: z.string().nullable().describe('The field manager'), at: time.nullable() })
    .optional()
    .describe("It was edited on this build's own Deployment"),
});
export type Change = z.infer<typeof changeSchema>;

export const pinnedSchema = z.object({
  count: z.number(),
  oldest: z
    .object({
      workflowId: z.string(),
      startedAt: time,
      url: z.string().nullable(),
      wait: sentenceSchema
        .extend({ kind: z.enum(waitKinds), at: time.describe('When this was read') })
        .optional()
        .describe('Why it does not finish'),
    })
    .nullable(),
  list: z
    .object({ count: z.number(), types: z.array(z.object({ name: z.string(), count: z.number() })) })
    .optional()
    .describe('The runs that were last listed, which may not be all, and their commonest workflow types'),
  url: z.string().nullable(),
  nextSteps: z.array(nextStepSchema).optional().describe('How to list and move them'),
});

export const versionSchema = z.object({
  buildId: z.string(),
  phase: phaseSchema,
  phaseSince: time.nullable(),
  phaseSinceApproximate: z.boolean(),
  health: healthSchema,
  ...verdictSchema.shape,
  isTarget: z.boolean(),
  trafficPercentage: z.number().describe('Its share of new workflows'),
  trafficUnknown: z
    .boolean()
    .optional()
    .describe(
      '`trafficPercentage` is a guess: only Temporal knows the share of a superseded ramp, and it has not been read',
    ),
  sharedQueues: z
    .array(z.string())
    .optional()
    .describe('Its task queues on which another deployment takes some or all of its share'),
  image: z.string().nullable(),
  taskQueues: z.array(taskQueueSchema),
  gates: z.array(gateSchema),
  autoscalers: z.array(autoscalerSchema),
  replicas: z.object({ wanted: z.number(), ready: z.number() }).nullable(),
  groups: z
    .array(z.object({ name: z.string(), wanted: z.number(), ready: z.number() }))
    .optional()
    .describe('Its worker groups, where it has several Deployments. `replicas` is their sum'),
  pods: z.array(podSchema),
  events: z.array(kubernetesEventSchema),
  unseen: z
    .array(z.enum(['replicas', 'pods', 'autoscalers', 'events']))
    .describe('Parts that we cannot read now: an empty list there does not mean none'),
  pinned: pinnedSchema.nullable(),
  work: workSchema.nullable().describe('Null while it takes no work and is not compared, and until it is first read'),
  comparison: comparisonSchema.nullable().describe('Its latest one as the new build, which stays after it has closed'),
  controller: z
    .object({ status: z.string(), differences: z.array(z.string()) })
    .nullable()
    .describe("The controller's word for this version, and where and why its view differs from ours"),
  changes: z
    .object({
      from: z.string().describe('The build that it replaces. Its own ID when only drift is known'),
      items: z.array(changeSchema),
    })
    .nullable(),
  links: z.array(linkSchema),
});
export type VersionView = z.infer<typeof versionSchema>;
