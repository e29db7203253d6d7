import { z } from 'zod';
import { queueTypes } from './kinds';
import { millis } from './limits';

export const openRunSchema = z.object({ workflowId: z.string(), runId: z.string(), taskQueue: z.string() });
export type OpenRun = z.infer<typeof openRunSchema>;

/** A task that has been scheduled, and that no worker has taken. */
export const waitingTaskSchema = z.object({
  run: openRunSchema,
  queue: z.object({ name: z.string(), type: z.enum(queueTypes) }),
  sinceAt: millis.nullable(),
});
export type WaitingTask = z.infer<typeof waitingTaskSchema>;

/** The running workflows, gates aside, that are pinned to a build which no longer serves. */
const strandedReadingSchema = z.object({
  readAt: millis,
  buildId: z.string(),
  count: z.number(),
  /** How many of them this reading described. */
  described: z.number(),
  example: openRunSchema.nullable(),
  waiting: waitingTaskSchema.nullable(),
  /** The next reading describes runs that started before this. */
  nextBeforeAt: millis.nullable(),
});
export type StrandedReading = z.infer<typeof strandedReadingSchema>;

/** The running workflows of a queue that follow its routing, since nothing pins them. */
const unpinnedReadingSchema = z.object({ readAt: millis, taskQueue: z.string(), count: z.number() });
export type UnpinnedReading = z.infer<typeof unpinnedReadingSchema>;

export const leftoverFactsSchema = z.object({
  /** How often `stranded` and `unpinned` are read. */
  intervalMs: millis,
  /** Retired builds on which the namespace's last answer showed pinned runs. Absent until asked; null if that failed. */
  pinnedBuilds: z.array(z.string()).nullable().optional(),
  stranded: z.array(strandedReadingSchema),
  unpinned: z.array(unpinnedReadingSchema),
});
/** About work that earlier builds have left behind. */
export type LeftoverFacts = z.infer<typeof leftoverFactsSchema>;
