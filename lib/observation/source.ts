import { z } from 'zod';
import { problemKinds, watchKinds } from './kinds';
import { millis } from './limits';

/** Why a source cannot be read. */
export const problemSchema = z.object({
  kind: z.enum(problemKinds),
  /** The source's own words, cut to length. Never a credential. */
  detail: z.string(),
  /** When this run of failures began. */
  sinceAt: millis,
});
export type Problem = z.infer<typeof problemSchema>;

/**
 * `synced` and `absent` (the cluster does not serve the kind) prove that what we do not hold does not exist.
 * Under `loading` and `failed` we hold at most what was last seen.
 */
export const coverageSchema = z.enum(['synced', 'absent', 'loading', 'failed']);
export type Coverage = z.infer<typeof coverageSchema>;

export const watchStatusSchema = z.object({
  kind: z.enum(watchKinds),
  /** The API's name for it, such as `scaledobjects.keda.sh`. */
  resource: z.string(),
  /** Null for all namespaces. */
  namespace: z.string().nullable(),
  coverage: coverageSchema,
  /** The last list, event, bookmark or accepted watch request. */
  lastGoodAt: millis.nullable(),
  problem: problemSchema.nullable(),
  /** On a cluster-wide list of deployments that is forbidden: the namespace that is watched in its place. */
  narrowedTo: z.string().optional(),
  /** On a kind that not every cluster needs: a deployment that we show depends on it. */
  inUse: z.boolean().optional(),
});
export type WatchStatus = z.infer<typeof watchStatusSchema>;
