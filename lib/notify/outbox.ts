import { z } from 'zod';
import { findingSchema } from '../views/finding';

const messageSchema = z.object({
  /** The same for every try. */
  id: z.string(),
  event: z.enum(['opened', 'resolved', 'rollout', 'test']),
  owner: z.string().nullable(),
  /** The frozen link. Only a path when we know no address of ours. */
  url: z.string(),
  /** Its first line is the headline, and its last the link. */
  summary: z.string(),
  finding: findingSchema.nullable(),
});
export type Message = z.infer<typeof messageSchema>;

const problemSchema = z.object({
  /** The ID of the message that told of it, which problems that opened together share. */
  opening: z.string(),
  toldAt: z.number(),
  /** That message was dropped, so its end is not sent either. */
  unheard: z.boolean(),
  /** The lead of its card as it was told, without evidence and advice. */
  lead: findingSchema,
  /** The title of the first cause that it was seen to have. */
  cause: z.string().optional(),
  /** Its card's keys, each with when it was found gone, or null while it is there. */
  keys: z.record(z.string(), z.number().nullable()),
  /** Its findings count while they last, even if one of these deployments gets another owner. */
  deployments: z.array(z.string()),
  /** It could not be checked when it was last seen, so it may have ended earlier than we found. */
  stale: z.boolean(),
});
/** A card that a webhook has been told of, until it is told of its end. */
export type Problem = z.infer<typeof problemSchema>;

export const outboxSchema = z.object({
  /** When the webhook was added. Rollouts from before are not news. */
  addedAt: z.number(),
  problems: z.array(problemSchema),
  /** By deployment, the last step of a rollout that was told. */
  rollouts: z.record(
    z.string(),
    z.object({ step: z.enum(['started', 'failed', 'ended']), buildId: z.string(), toldAt: z.number() }),
  ),
  queue: z.array(messageSchema),
  /** Stored before the first of the queue is posted, so that a successor knows that it may have arrived. */
  sending: z.boolean(),
  /** Of the first of the queue. */
  failedTries: z.number(),
  notBeforeAt: z.number(),
  lastSentAt: z.number().nullable(),
  dropped: z.number(),
  failure: z.object({ reason: z.string(), sinceAt: z.number() }).nullable(),
});
/** What one webhook has been told of one cluster, and what it is still to get. */
export type Outbox = z.infer<typeof outboxSchema>;

export function emptyOutbox(now: number): Outbox {
  return {
    addedAt: now,
    problems: [],
    rollouts: {},
    queue: [],
    sending: false,
    failedTries: 0,
    notBeforeAt: 0,
    lastSentAt: null,
    dropped: 0,
    failure: null,
  };
}
