import { z } from 'zod';
import { millis } from '../observation/limits';
import { retriedActivitySchema } from '../observation/retries';

/** A stretch in which an autoscaler's Deployment wanted no replica. */
const zeroSchema = z.object({
  at: millis,
  untilAt: millis.nullable(),
  /** The autoscaler has asked for replicas since, so the rise was its own doing. */
  asked: z.boolean(),
  /** When Rollcall stopped during it, after which the version may have woken unseen. */
  unseenAt: millis.optional(),
  cooldownMs: millis.optional(),
  /** An activity whose attempt it ended. */
  cut: retriedActivitySchema.optional(),
});
export type Zero = z.infer<typeof zeroSchema>;

export const scalerMemorySchema = z.object({
  name: z.string(),
  /** `sinceAt` is the start of the present spell. */
  trouble: z.object({ sinceAt: millis, error: z.string() }).nullable(),
  /** Spells of trouble that followed one another closely. `endedAt` is null during one. */
  spells: z
    .object({ sinceAt: millis, endedAt: millis.nullable(), count: z.number(), lacksBuild: z.boolean().optional() })
    .optional(),
  /** The latest ones, oldest first. */
  zeros: z.array(zeroSchema).optional(),
  /** The last look for activities that were cut, and how many looks in a row found none. */
  lastLook: z.object({ at: millis, misses: z.number() }).optional(),
});
export type ScalerMemory = z.infer<typeof scalerMemorySchema>;
