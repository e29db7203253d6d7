import { z } from 'zod';
import { millis } from '@/lib/observation/limits';

/**
 * Version 1 of the recording format, whose lines hold the observations of `lib/observation`. Every later release must
 * read it, so a change that older observations do not fit needs a new version.
 */
export const FORMAT = 'rollcall-recording';
export const VERSION = 1;
export const LONGEST_LINE_BYTES = 4 * 1024 * 1024;

export const headerSchema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  clusters: z.array(z.string()).min(1),
  /** The readings were paced for these, so they are judged by these. */
  settings: z.object({
    pollIntervalMs: millis,
    pollerTimeoutMs: millis,
    startupGraceMs: millis,
    holdTimeMs: millis,
    ignoreTaskQueues: z.array(z.string()),
  }),
});
export type Header = z.infer<typeof headerSchema>;

/** `of` is a cluster, or `cluster/namespace/name`. `change` is from the last line about the same one. */
export const lineSchema = z.object({ at: millis, of: z.string(), change: z.unknown().optional() });
