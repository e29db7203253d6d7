import { z } from 'zod';
import { marksSchema, time } from './common';

export const failureKindSchema = z.enum(['workflowTasks', 'workflows', 'activities']);
export type FailureKind = z.infer<typeof failureKindSchema>;

const attemptsSchema = z
  .object({ processed: z.number().describe('Failed ones included'), failed: z.number() })
  .nullable()
  .describe("Attempts, from the workers' heartbeats");

export const workSchema = z.object({
  since: time,
  readAt: time.nullable().describe('When its workflows were counted'),
  workflows: z
    .object({
      total: z.number().describe('Those that started since `since`, and older ones that still run. Gates do not count'),
      completed: z.number(),
      failed: z.number().describe('Closed as Failed or TimedOut'),
      stuck: z.number().nullable().describe('Running, with a workflow task that keeps failing'),
      retrying: z.number().nullable().describe('Running, with an activity that keeps failing'),
      estimated: z.boolean().describe('`stuck` and `retrying` are scaled up from a sample of the running workflows'),
    })
    .nullable(),
  workflowTasks: attemptsSchema,
  activities: attemptsSchema,
  unmeasured: z.array(z.string()).describe('Why a figure is null, in a sentence each'),
});
export type Work = z.infer<typeof workSchema>;

export const comparisonSchema = z.object({
  buildId: z.string().describe('The newest build that has traffic'),
  against: z.string().describe('The build that it replaces'),
  verdict: z.enum(['worse', 'alike', 'too-early', 'unknown']),
  summary: z.string(),
  summaryMarks: marksSchema,
  since: time.describe('When the new build first got traffic'),
  basis: z.enum(['same-stretch', 'last-hour']).describe("Which of the old build's work it is set against"),
  worseAt: z.array(failureKindSchema).describe('What it fails more often'),
});
export type Comparison = z.infer<typeof comparisonSchema>;
