import { z } from 'zod';
import { marksSchema, phaseSchema, severitySchema, time } from './common';

const eventKindSchema = z.enum([
  ...phaseSchema.options,
  'registered',
  'pollers-active',
  'gate-started',
  'gate-passed',
  'gate-failed',
  'scaler-error',
  'scaler-recovered',
  'scaler-deleted',
  'scaled-down',
  'deployment-deleted',
  'deployment-recreated',
  'deployment-renamed',
  'controller-changed',
  'finding-opened',
  'finding-closed',
  'not-watching',
  'unknown-stretch',
]);
export type EventKind = z.infer<typeof eventKindSchema>;

export const breaksSchema = z
  .object({
    count: z.number(),
    seconds: z.number().describe('Of all of them'),
    latest: z.array(z.object({ at: time, until: time })).describe('Oldest first'),
  })
  .describe('For a finding that came back: the stretches in which it was closed');

export const timelineEventSchema = z.object({
  at: time,
  kind: eventKindSchema,
  buildId: z.string().nullable(),
  summary: z.string(),
  summaryMarks: marksSchema,
  approximate: z.boolean().describe('We neither saw this time nor were told it'),
  percentage: z.number().nullable().optional().describe('For `ramping`; null when Temporal has forgotten the step'),
  until: time
    .nullable()
    .optional()
    .describe('For `not-watching`, `unknown-stretch` and `finding-opened`; null while it lasts'),
  workflowId: z.string().optional().describe('For gates: the same for each run of one gate'),
  url: z.string().nullable().optional().describe("For gates: the run in Temporal's UI"),
  momentAt: time
    .nullable()
    .optional()
    .describe('The `at` of the frozen view that shows this event; null when it is from before our history'),
  label: z.string().optional().describe('For `controller-changed`: both versions, for a caption'),
  reason: z.string().optional().describe('For `not-watching`'),
  findingId: z.string().optional(),
  breaks: breaksSchema.optional(),
  lastSeenAt: time.optional().describe('For a finding that ended unwatched: until when it was known to last'),
  unwatchedSeconds: z
    .number()
    .optional()
    .describe('For a finding: how long Rollcall could not check it, before `lastSeenAt`'),
  rule: z.string().optional(),
  severity: severitySchema.optional(),
});
export type TimelineEvent = z.infer<typeof timelineEventSchema>;

export const timelineSchema = z.object({
  events: z.array(timelineEventSchema).describe('Oldest first'),
  startsAt: time.optional().describe("When Rollcall's history of it begins. Earlier events are what others remembered"),
  incomplete: z.string().optional().describe('Why events may be missing: history is not being kept'),
});
export type Timeline = z.infer<typeof timelineSchema>;
