import { z } from 'zod';
import { marksSchema, severitySchema, time } from './common';
import { comparisonSchema } from './work';

const activityEntrySchema = z.object({
  id: z.string(),
  kind: z.enum(['rollout', 'incident', 'platform']),
  state: z
    .enum(['under-way', 'promoted', 'rolled-back', 'superseded', 'gate-failed', 'unknown', 'open', 'ended', 'changed'])
    .describe(
      'An incident is `open` or `ended`, and so is a platform entry unless it is a change. The rest are for rollouts',
    ),
  cluster: z.string(),
  namespace: z.string().nullable().describe('Null for a platform entry, like `name`'),
  name: z.string().nullable(),
  buildId: z.string().nullable(),
  owner: z.string().nullable(),
  affects: z.array(z.string()).describe('For a fault of the platform or of several deployments: each namespace/name'),
  startedAt: time,
  endedAt: time.nullable().describe('Null while it lasts. A change ends when it starts'),
  approximate: z.boolean().describe('We neither saw its start or its end nor were told it'),
  summary: z.string(),
  summaryMarks: marksSchema,
  url: z.string().describe('The path of the frozen view that shows it, with the base path'),
  severity: severitySchema.nullable().describe('Of an incident, at its worst'),
  rule: z.string().nullable().describe("Of the finding that leads an incident's card"),
  cause: z.object({ rule: z.string(), title: z.string() }).nullable(),
  peakBacklog: z.number().nullable().describe('The most tasks that waited during an incident. Null when not measured'),
  failedRuns: z
    .number()
    .nullable()
    .describe(
      'At least this many workflows failed, were stuck or kept retrying during an incident. Null when not measured',
    ),
  afterRollout: z
    .object({ buildId: z.string(), seconds: z.number().describe('Since its latest step. 0 for the same moment') })
    .nullable()
    .describe('For an incident that began during a rollout of its deployment, or soon after'),
  verdict: comparisonSchema.shape.verdict.nullable().describe("Of a rollout's comparison with the build before it"),
});
export type ActivityEntry = z.infer<typeof activityEntrySchema>;

const totalsSchema = z.object({
  rollouts: z.number(),
  underWay: z.number(),
  rolledBack: z.number(),
  gateFailed: z.number(),
  incidents: z.number().describe("The platform's included"),
  open: z.number(),
  ended: z.number(),
  longestEndedSeconds: z.number().nullable(),
  platformChanges: z.number(),
});
export type ActivityTotals = z.infer<typeof totalsSchema>;

const unwatchedSchema = z.object({
  cluster: z.string(),
  startedAt: time,
  endedAt: time.nullable().describe('Null while it lasts'),
  reason: z.string(),
  affects: z.array(z.string()).nullable().describe('Each namespace/name, or null for the whole cluster'),
});
export type UnwatchedStretch = z.infer<typeof unwatchedSchema>;

export const activitySchema = z.object({
  from: time,
  to: time,
  entries: z.array(activityEntrySchema).describe('What overlaps the stretch, by its start, newest first'),
  next: z.string().nullable().describe('The path of the next page, with the base path. Null on the last'),
  totals: totalsSchema.describe('Of the whole stretch, not only this page'),
  owners: z.array(z.string()).describe('Those with an entry in the stretch, whatever `owner` asks for'),
  unwatched: z.array(unwatchedSchema).describe('When Rollcall could not see, newest first'),
  historyStartsAt: time.nullable().describe('Nothing is known of the time before. Null with no history at all'),
  incomplete: z.string().nullable().describe('Why entries may be missing: history is not being kept, or is damaged'),
});
export type Activity = z.infer<typeof activitySchema>;

export interface ActivityQuery {
  from: number;
  to: number;
  namespace?: string;
  owner?: string;
  /** The last entry of the page before. */
  after?: Pick<ActivityEntry, 'startedAt' | 'id'>;
  limit: number;
  /** Lists only what still lasts. The totals stay those of the stretch. */
  open?: boolean;
}

/** Its URLs lack the base path, which only the pages' build knows. */
export type ActivityPage = Omit<Activity, 'next'> & { hasMore: boolean };
