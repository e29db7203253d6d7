import { z } from 'zod';
import { millis } from './limits';
import { problemSchema } from './source';
import { waitingTaskSchema } from './waiting';

/** Workflows by status. Gates, and runs that were cancelled or terminated, are left out. */
const tallySchema = z.object({
  readAt: millis,
  /** Null for every version of the deployment. */
  buildId: z.string().nullable(),
  fromAt: millis,
  completed: z.number(),
  continued: z.number(),
  /** Failed or TimedOut. */
  failed: z.number(),
  running: z.number(),
});
export type Tally = z.infer<typeof tallySchema>;

export const failureSchema = z.object({
  type: z.string().nullable(),
  message: z.string().nullable(),
  /** A codec has replaced the message. */
  encrypted: z.boolean(),
  /** The code that threw it marked it as expected. */
  benign: z.boolean(),
});
export type Failure = z.infer<typeof failureSchema>;

const failingRunSchema = z.object({
  workflowId: z.string(),
  runId: z.string(),
  workflowType: z.string(),
  activityType: z.string().nullable(),
  /** Null when it was not read. */
  failure: failureSchema.nullable(),
});
export type FailingRun = z.infer<typeof failingRunSchema>;

/** A running workflow that was described. */
const sampledRunSchema = z.object({
  /** Whose task it is on. Visibility does not name a build until that has completed a task of the run. */
  buildId: z.string().nullable(),
  listedBuildId: z.string().nullable(),
  startedAt: millis,
  /** How many running workflows it stands for. */
  weight: z.number(),
  /** Set when a task of it keeps failing. */
  stall: failingRunSchema.extend({ kind: z.enum(['workflowTasks', 'activities']) }).nullable(),
  /** An activity of it that no worker has taken. */
  waiting: waitingTaskSchema.optional(),
});
export type SampledRun = z.infer<typeof sampledRunSchema>;

const workReadingSchema = z.object({
  readAt: millis,
  /** By build, those that started since the new build first got traffic, or else in the last hour. */
  started: z.array(tallySchema),
  /** Those that started in the hour before the replaced build stopped being current. */
  lastHour: tallySchema.nullable(),
  /** By build, those that started or closed in the last minutes. Only read when something fails. */
  lately: z.array(tallySchema),
  /** Those that closed in the day before. Only read when something fails. */
  past: tallySchema.nullable(),
  /** Null when they cannot be listed or described. */
  running: z.array(sampledRunSchema).nullable(),
  runningProblem: z.string().nullable(),
  /** The last few of each build that closed as Failed or TimedOut. */
  failed: z.array(z.object({ readAt: millis, buildId: z.string(), runs: z.array(failingRunSchema) })),
});
export type WorkReading = z.infer<typeof workReadingSchema>;

export const workFactsSchema = z.object({
  /** How often it is really read. */
  intervalMs: millis,
  problem: problemSchema.nullable(),
  reading: workReadingSchema.nullable(),
});
export type WorkFacts = z.infer<typeof workFactsSchema>;

export const failingQueuesSchema = z.object({
  /** The task queues on which a workflow has just failed or is reported stuck. Null when Temporal cannot tell. */
  names: z.array(z.string()).nullable(),
});
export type FailingQueues = z.infer<typeof failingQueuesSchema>;

const attemptsSchema = z.object({ processed: z.number(), failed: z.number() });
export const countersSchema = z.object({ workflowTasks: attemptsSchema, activities: attemptsSchema });
export type Counters = z.infer<typeof countersSchema>;
