import { z } from 'zod';
import { linkSchema, marksSchema, ownerSchema, sentenceSchema, severitySchema, time } from './common';
import { crashSchema } from './crash';

const evidenceSchema = sentenceSchema.extend({ at: time.nullable() });
export type Evidence = z.infer<typeof evidenceSchema>;

export const nextStepSchema = sentenceSchema.extend({
  command: z.string().optional().describe('Shell-quoted, with the real names filled in'),
  url: z.string().optional(),
});
export type NextStep = z.infer<typeof nextStepSchema>;

export const findingSchema = z.object({
  id: z.string().describe('Stays the same through flapping and restarts'),
  rule: z.string(),
  title: z.string().describe('A few words, such as "Out of memory"'),
  severity: severitySchema,
  summary: z.string(),
  summaryMarks: marksSchema,
  impact: z.string(),
  impactMarks: marksSchema,
  cluster: z.string(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  owner: ownerSchema.describe("Its deployment's. Null for a platform finding"),
  buildId: z.string().optional(),
  taskQueue: z.string().optional(),
  variant: z.string().optional().describe('Findings of one rule and version that share it differ only in their queue'),
  tasksWait: z.boolean().optional().describe('For NoActivePollers: true when its queue has a backlog'),
  tasksWaiting: z.number().optional().describe('The backlog that it holds up, where one is measured'),
  runsFailing: z.number().optional().describe('For failing work: the workflows that have failed, hang or retry'),
  explainedBy: z.array(z.string()).describe('The rules of the findings that explain this one'),
  cards: z.array(z.string()).describe('Findings that share one of these keys are one problem'),
  failure: sentenceSchema
    .extend({ links: z.array(linkSchema).describe('One failing run, and then the list of them') })
    .optional()
    .describe('For failing work: where it fails, and the commonest error'),
  crash: crashSchema.optional().describe('For a container that crashes: what it wrote last'),
  evidence: z.array(evidenceSchema),
  nextSteps: z.array(nextStepSchema),
  links: z.array(linkSchema).describe("The team's runbook, logs and dashboards"),
  names: z.array(z.string()).describe('The builds, queues and objects that its texts mention'),
  affects: z.array(z.string()).optional().describe('For a platform finding: namespace/name of each deployment hit'),
  namespaces: z
    .array(z.string())
    .optional()
    .describe('All the namespaces of which it can tell. For a platform finding without it, that is the whole cluster'),
  outline: z
    .object({ summary: z.string(), impact: z.string() })
    .optional()
    .describe('For a platform finding: what a viewer is told who may not see all of those namespaces'),
  narrowedTo: z.string().optional().describe('For SourceUnavailable: the only namespace that Rollcall may list'),
  since: time,
  returnedAt: time.optional().describe('When it last came back, having closed for a few minutes at most'),
  stale: z.boolean().describe('We can no longer check it, so it stays open'),
});
export type Finding = z.infer<typeof findingSchema>;
