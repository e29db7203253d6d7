import { z } from 'zod';
import type { Observation } from '@/lib/observation';
import { maybeText, millis, record, text } from './fields';
import { kubernetes } from './kubernetes';
import { temporal } from './temporal';

export { clusterSchema } from './cluster';

/**
 * Version 1 of the recording format. Every later release must read it, so when an observation's type changes,
 * give the new field a default here, or add a version.
 */
export const FORMAT = 'rollcall-recording';
export const VERSION = 1;
export const LONGEST_LINE_BYTES = 4 * 1024 * 1024;

export const headerSchema = record({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  clusters: z.array(text).min(1),
  /** The readings were paced for these, so they are judged by these. */
  settings: record({
    pollIntervalMs: millis,
    pollerTimeoutMs: millis,
    startupGraceMs: millis,
    holdTimeMs: millis,
    ignoreTaskQueues: z.array(text),
  }),
});
export type Header = z.infer<typeof headerSchema>;

/** `of` is a cluster, or `cluster/namespace/name`. `change` is from the last line about the same one. */
export const lineSchema = record({ at: millis, of: text, change: z.unknown().optional() });

export const observationSchema: z.ZodType<Observation> = record({
  ref: record({ cluster: text, namespace: text, name: text }),
  context: maybeText,
  kubernetes,
  temporal: temporal.nullable(),
});
