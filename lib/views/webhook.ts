import { z } from 'zod';
import { severitySchema, time } from './common';

export const webhookSchema = z.object({
  cluster: z.string().describe("Each cluster's monitor sends its own messages"),
  entry: z.number().describe('Its place in `notify`, from 1. Its URL is a secret'),
  format: z.enum(['slack', 'json']),
  severity: severitySchema,
  owners: z.array(z.string()),
  namespaces: z.array(z.string()),
  rollouts: z.boolean(),
  lastSentAt: time.nullable(),
  waiting: z.number().describe('Messages in its queue'),
  dropped: z.number().describe('Messages given up since it was added'),
  failure: z
    .object({ reason: z.string(), since: time, retryAt: time.nullable() })
    .nullable()
    .describe('Until a message gets through'),
});
export type WebhookView = z.infer<typeof webhookSchema>;
