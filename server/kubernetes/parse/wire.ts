import { hash, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { clip } from '@/lib/format/text';
import { parseDuration } from '@/lib/format/time';
import type { Condition } from '@/lib/observation';
import { LATEST_TIME } from '@/lib/observation/limits';

/** How an object is tied to others. Read apart from its value, so that a malformed object still finds its owner. */
export interface Ties {
  /** The key of what it belongs to, or for a WorkerDeployment, of its connection. */
  parent?: string;
  /** Shared by a Deployment and its pods. Of an Event that outlasts its pod, the key of that Deployment. */
  selector?: string;
  /** Where both sides of a tie have one, they must agree. */
  proof?: string;
  buildId?: string;
  /** `Normal` or `Warning`, by which the watches of Events are split. */
  eventType?: string;
  /** Of a Deployment, whose `parent` is this owner's name. */
  owner?: { legacy: boolean; uid: string };
  /** A fingerprint of the Temporal address and namespace given to a Deployment's pods. */
  site?: string;
  /** A TemporalWorkerDeployment that has handed over to its twin. */
  migrated?: boolean;
}

/** How to read one kind. */
export interface Parser<T> {
  ties: z.ZodType<Ties>;
  value: z.ZodType<T>;
}

export function objectKey(namespace: string, name: string): string {
  return `${namespace}/${name}`;
}

/** Go writes an unset field as nothing or as null. */
export function maybe<T>(schema: z.ZodType<T>): z.ZodType<T | null> {
  return schema.nullish().transform((value) => value ?? null);
}

export function many<T>(schema: z.ZodType<T>): z.ZodType<T[]> {
  return maybe(z.array(schema)).transform((items) => items ?? []);
}

/** An object that may be left out, all of whose fields may be too. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, z.object(shape));
}

export const text = maybe(z.string()).transform((value) => value || null);
export const message = text.transform((value) => (value === null ? null : clip(value)));
export const count = maybe(z.number());
export const strings = maybe(z.record(z.string(), z.string())).transform((value) => value ?? {});
export const named = maybe(z.object({ name: text })).transform((reference) => reference?.name ?? null);

export const instant = z
  .string()
  .transform((value) => Date.parse(value))
  .refine((at) => Math.abs(at) <= LATEST_TIME, 'not a time');

/** The most that Go's durations hold. */
const LONGEST_DURATION_MS = 2 ** 63 / 1e6;

export const duration = z
  .string()
  .transform((value) => parseDuration(value) ?? Number.NaN)
  .refine((ms) => ms <= LONGEST_DURATION_MS, 'not a duration');

export const metadata = z.object({
  uid: z.string(),
  namespace: z.string(),
  name: z.string(),
  creationTimestamp: instant,
  deletionTimestamp: maybe(instant),
  labels: strings,
});

export const inNamespace = z.object({ namespace: z.string() });
export const owners = many(z.object({ kind: z.string(), name: z.string(), uid: z.string() }));

const truth = new Map(Object.entries({ True: true, False: false }));

export const conditions = many(
  z.object({ type: z.string(), status: text, reason: message, message, lastTransitionTime: maybe(instant) }).transform(
    (wire): Condition => ({
      type: wire.type,
      status: truth.get(wire.status ?? '') ?? null,
      reason: wire.reason,
      message: wire.message,
      changedAt: wire.lastTransitionTime,
    }),
  ),
);

// A plain hash of a short value could be guessed. This key never leaves the process.
const fingerprintKey = randomBytes(32).toString('hex');

/** A digest that is cut cannot be extended, so the key needs no HMAC, which costs several times as much. */
export function fingerprint(value: unknown): string {
  return hash('sha256', fingerprintKey + JSON.stringify(value ?? null), 'buffer').toString('hex', 0, 8);
}
