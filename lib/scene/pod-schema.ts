import { z } from 'zod';
import { millis } from '../observation/limits';

const evictionSchema = z.object({
  /** `drained` covers every orderly emptying of a node. */
  kind: z.enum(['evicted', 'preempted', 'drained']),
  at: millis,
  message: z.string().nullable(),
});
export type Eviction = z.infer<typeof evictionSchema>;

const probeKillSchema = z.object({
  container: z.string(),
  exitAt: millis,
  probe: z.enum(['liveness', 'startup']),
  message: z.string().nullable(),
});
export type ProbeKill = z.infer<typeof probeKillSchema>;

export const podMemorySchema = z.object({
  name: z.string(),
  hostname: z.string().nullable(),
  buildId: z.string(),
  /** Its worker container, or all that may be it. */
  workers: z.array(z.string()).optional(),
  /** When its worker container started; null while that does not run. */
  startedAt: millis.nullable(),
  /** The worker container's last stop, by the node's clock and by ours. */
  stop: z.object({ at: millis, seenAt: millis }).nullable(),
  goneAt: millis.nullable(),
  /** Recent non-zero exits: a pod's status holds only the last. `polled`: the run after it was seen to poll. */
  exits: z.array(z.object({ container: z.string(), at: millis, polled: z.boolean().optional() })),
  /** Containers that do not run while others do: since when we see that, and when we first saw the pod poll even so. */
  down: z
    .array(z.object({ container: z.string(), exitAt: millis, seenAt: millis, polledAt: millis.optional() }))
    .optional(),
  /** Containers whose last run a probe ended. */
  kills: z.array(probeKillSchema).optional(),
  eviction: evictionSchema.optional(),
});
export type PodMemory = z.infer<typeof podMemorySchema>;

/** What we have learned of the containers of one name, in all builds. */
export const containerMemorySchema = z.object({
  name: z.string(),
  /** Its image has differed between builds. */
  rebuilt: z.boolean().optional(),
  /** Whether its pod fell silent when it stopped. */
  polls: z.boolean().optional(),
});
export type ContainerMemory = z.infer<typeof containerMemorySchema>;
