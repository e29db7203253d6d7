import { z } from 'zod';
import { problemKinds } from '../observation';
import { time } from './common';

/** What `check` and `wait` must know besides the verdicts, so that they judge alike with and without `--server`. */
export const factsSchema = z.object({
  pollIntervalSeconds: z.number(),
  loading: z.boolean().describe('A watch that verdicts rest on has yet to answer'),
  resource: z
    .object({
      generation: z.number(),
      observedGeneration: z.number().nullable(),
      deleting: z.boolean(),
      target: z.string().nullable(),
      images: z.array(z.string()).describe("Of the target's containers in every group, and the digests that they run"),
      sidecarImages: z.array(z.string()).optional().describe('Those of `images` that are known to be no worker'),
    })
    .nullable()
    .describe('The WorkerDeployment. Null while Rollcall cannot see it'),
  temporal: z
    .object({
      routing: z.object({ current: z.string().nullable() }).nullable().describe('As last read from Temporal itself'),
      problem: z.object({ kind: z.enum(problemKinds), since: time }).nullable(),
    })
    .nullable(),
  workAtRest: z.boolean().describe('Its work is read seldom, and Temporal has said which queues have failures'),
  workProblem: z.enum(problemKinds).nullable().describe('Why the last reading of its work failed'),
  suspectedRules: z.array(z.string()).describe('They see a fault that has yet to last for the hold time'),
  ignoredRules: z.array(z.string()).describe('Those that `--ignore-rule` matches for this deployment'),
});
export type Facts = z.infer<typeof factsSchema>;
