import { z } from 'zod';
import { millis } from '../observation/limits';
import { countersSchema } from '../observation/work';
import { failureKindSchema } from '../views/work';

/** Heartbeats count from the start of each process, so the differences are booked here by time. */
const ledgerSchema = z.object({
  buildId: z.string(),
  workers: z.array(z.object({ key: z.string(), beatAt: millis, total: countersSchema })),
  /** Oldest first. */
  entries: z.array(z.object({ at: millis, counters: countersSchema })),
});
export type Ledger = z.infer<typeof ledgerSchema>;

/** What stalled on a build while it had traffic, and so is not the fault of the one that replaces it. */
const usualStallsSchema = z.object({
  buildId: z.string(),
  stuck: z.number(),
  /** `most` is how many runs retried that type at once. */
  activities: z.array(z.object({ type: z.string(), most: z.number(), seenAt: millis })),
});
export type UsualStalls = z.infer<typeof usualStallsSchema>;

const diagnosisSchema = z.object({
  buildId: z.string(),
  kind: failureKindSchema,
  /** It is worse than the old build; both began to fail; it began by itself; or nothing shows a change. */
  cause: z.enum(['worse', 'together', 'sudden', 'steady']),
  /** As it was when the trouble began. Read anew, it would come to hold the trouble itself. */
  past: z.object({ failed: z.number(), runs: z.number() }).nullable(),
});
export type Diagnosis = z.infer<typeof diagnosisSchema>;

export const workMemorySchema = z.object({
  ledgers: z.array(ledgerSchema),
  usual: z.array(usualStallsSchema),
  diagnoses: z.array(diagnosisSchema),
});
export type WorkMemory = z.infer<typeof workMemorySchema>;
