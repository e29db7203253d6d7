import { z } from 'zod';
import { healths, phases, severities } from './health';

export const time = z.iso.datetime().describe('RFC 3339, in UTC');

export const healthSchema = z.enum(healths);
export type Health = z.infer<typeof healthSchema>;

export const severitySchema = z.enum(severities);
export type Severity = z.infer<typeof severitySchema>;

export const phaseSchema = z.enum(phases);
export type Phase = z.infer<typeof phaseSchema>;

export const queueStateSchema = z.enum([
  'retired',
  'unknown',
  'polling',
  'idle',
  'busy',
  'starting',
  'stalled',
  'no-pollers',
  'routed-elsewhere',
]);
export type QueueState = z.infer<typeof queueStateSchema>;

export const ownerSchema = z
  .string()
  .nullable()
  .default(null)
  .describe('The team, from a label on the WorkerDeployment or its pod template');

export const linkSchema = z.object({ label: z.string(), url: z.string() });
export type Link = z.infer<typeof linkSchema>;

export const conditionSchema = z.object({
  type: z.string(),
  status: z.boolean().nullable(),
  reason: z.string().nullable(),
  message: z.string().nullable(),
});
export type ConditionView = z.infer<typeof conditionSchema>;

export const marksSchema = z
  .array(z.tuple([z.number(), z.number()]))
  .describe('Where the names stand in the text of the same name: start and end, in UTF-16 code units');

export const sentenceSchema = z.object({ text: z.string(), marks: marksSchema });

export const verdictSchema = z.object({
  verdict: z.string().describe('One sentence, which names what makes its health what it is'),
  verdictMarks: marksSchema,
  verdictBasis: z
    .string()
    .nullable()
    .describe('The ID of the finding that the verdict tells of, or `blind` when it tells what we cannot see'),
});
export type Verdict = z.infer<typeof verdictSchema>;
