import { z } from 'zod';
import { millis } from './limits';

/** A pending activity whose last attempt failed. Both times are by Temporal's clock. */
export const retriedActivitySchema = z.object({
  workflowId: z.string(),
  runId: z.string(),
  activityType: z.string(),
  /** The attempt that followed the failure. */
  attempt: z.number(),
  failedAt: millis,
  /** The failed attempt's last sign of life: earlier than `failedAt` by its timeout, if it timed out. */
  aliveAt: millis,
});
export type RetriedActivity = z.infer<typeof retriedActivitySchema>;

export const retriesReadingSchema = z.object({
  readAt: millis,
  buildId: z.string(),
  activities: z.array(retriedActivitySchema),
});
export type RetriesReading = z.infer<typeof retriesReadingSchema>;
