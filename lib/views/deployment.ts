import { z } from 'zod';
import {
  conditionSchema,
  healthSchema,
  linkSchema,
  marksSchema,
  ownerSchema,
  phaseSchema,
  queueStateSchema,
  sentenceSchema,
  time,
  verdictSchema,
} from './common';
import { factsSchema } from './facts';
import { findingSchema, nextStepSchema } from './finding';
import { versionSchema } from './version';
import { comparisonSchema } from './work';

const nextSchema = z.object({
  label: z.string().describe('For a table cell: "Current", "Needs a new build"'),
  sentence: z.string().describe('With no full stop, so that "in 18 s" can follow: "It becomes current"'),
  sentenceMarks: marksSchema,
  ofTarget: sentenceSchema.nullable().describe('During a rollout, the sentence with the target named in place of "it"'),
  dueAt: time.nullable(),
});
export type Next = z.infer<typeof nextSchema>;

const ladderStepSchema = z.object({
  label: z.string(),
  labelMarks: marksSchema,
  state: z.enum(['done', 'active', 'failed', 'skipped', 'upcoming']),
  at: time.nullable().describe('When it began, or is expected to'),
  approximate: z.boolean().optional().describe('We neither saw `at` nor were told it'),
  endsAt: time.nullable().describe('When an active step is due to end'),
  note: z.string().nullable(),
  url: z.string().nullable(),
  runId: z.string().optional().describe("For a gate's step, its run among the target's `gates`"),
});
export type LadderStep = z.infer<typeof ladderStepSchema>;

const upcomingSchema = z.object({
  buildId: z.string(),
  phase: phaseSchema,
  percentage: z.number().nullable(),
  at: time.nullable().describe('Null when it waits on something with no due time'),
});
export type Upcoming = z.infer<typeof upcomingSchema>;

const rolloutSchema = z.object({
  state: z.enum(['none', 'complete', 'registering', 'gate', 'gate-failed', 'waiting', 'ramping']),
  strategy: z.string().nullable(),
  current: z.string().nullable(),
  target: z.string().nullable(),
  percentage: z.number().nullable(),
  next: nextSchema.nullable(),
  rolledBack: z
    .object({ buildId: z.string(), at: time, approximate: z.boolean() })
    .optional()
    .describe('Until the next rollout: the newer build whose traffic went back to the current one'),
});
export type Rollout = z.infer<typeof rolloutSchema>;

const workersHealthySchema = z.object({
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.enum(['PollersHealthy', 'NoActivePollers', 'PollerStatusUnknown']),
  message: z.string(),
  lastTransitionTime: time,
});
export type WorkersHealthy = z.infer<typeof workersHealthySchema>;

const shared = {
  cluster: z.string(),
  namespace: z.string(),
  name: z.string(),
  owner: ownerSchema,
  health: healthSchema,
  verdict: verdictSchema.shape.verdict,
  blind: z.string().nullable().describe('What we cannot see, in a few words'),
  routingUnread: z
    .boolean()
    .optional()
    .describe('Reads of Temporal fail, and the shares of traffic are from before that'),
  deletingAt: time.optional().describe('When its deletion was asked for, while it still exists'),
  deletedAt: time.nullable(),
  rollout: rolloutSchema,
  comparison: comparisonSchema.nullable().describe('Open from the first traffic until an hour after the promotion'),
  findings: z.array(findingSchema),
};

export const deploymentSchema = z.object({
  ...shared,
  ...verdictSchema.shape,
  kind: z.string().optional().describe('`WorkerDeployment`, or `TemporalWorkerDeployment` before the rename'),
  assessedAt: time,
  workersHealthy: workersHealthySchema,
  versions: z.array(versionSchema).describe('Newest first, pruned ones included'),
  builds: z
    .array(z.string())
    .optional()
    .describe('Every build, newest first. Only where `versions` leaves out pruned ones, as in the lean stream'),
  ladder: z.array(ladderStepSchema).describe("The steps of the target's rollout"),
  manualSteps: z
    .array(nextStepSchema)
    .optional()
    .describe('Under Manual: how to promote, hand the rollout back, or take back a build that is worse'),
  upcoming: z.array(upcomingSchema).describe('The phases still to come, in order'),
  conditions: z.array(conditionSchema).describe("The controller's own, as evidence"),
  temporal: z.object({ address: z.string(), namespace: z.string(), url: z.string().nullable() }).nullable(),
  links: z.array(linkSchema),
  facts: factsSchema.optional().describe('For `check` and `wait` with `--server`. Older history has none'),
});
export type DeploymentView = z.infer<typeof deploymentSchema>;

export const deploymentSummarySchema = z.object({
  ...shared,
  queues: z
    .array(z.object({ name: z.string(), state: queueStateSchema, health: healthSchema }))
    .describe('Each queue name at its worst over the versions that count'),
  failingPercentage: z
    .number()
    .nullable()
    .describe(
      "Of its serving versions' recent workflows, those that failed, are stuck or keep retrying. Null when not measured, and in the past",
    ),
  builds: z.array(z.string()),
  pods: z.array(z.string()),
});
export type DeploymentSummary = z.infer<typeof deploymentSummarySchema>;
