import { z } from 'zod';
import { time } from './common';

const outputSchema = z.object({
  pod: z.string(),
  at: time.describe('When that run ended. Later runs that end with the same words do not replace it'),
  lineCount: z.number(),
  terminationMessage: z.array(z.string()).optional().describe('By line. Lists of deployments leave it out'),
  lines: z.array(z.string()).optional().describe('The end of its log. Lists of deployments leave it out'),
});
export type CrashOutput = z.infer<typeof outputSchema>;

export const crashSchema = z.object({
  container: z.string(),
  exitCode: z.number(),
  quote: z.string().nullable().describe('The most telling line. Null if none tells anything'),
  output: outputSchema.nullable().describe('What one run wrote last'),
  unread: z
    .object({
      reason: z.enum(['off', 'pending', 'forbidden', 'failed']).describe('`off` is without --crash-logs'),
      detail: z.string().optional(),
    })
    .nullable()
    .describe('Why the log is missing'),
});
export type Crash = z.infer<typeof crashSchema>;
