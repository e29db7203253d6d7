import { z } from 'zod';
import { queueTypes } from '../observation';
import { time } from './common';

/** Null is "not measured". */
const measuresSchema = z.object({
  readyReplicas: z.number().nullable(),
  trafficPercentage: z.number().nullable(),
  failingPercentage: z
    .number()
    .nullish()
    .describe('Of the workflows in its `work`, those that failed, are stuck or retry. Older history has none'),
  queues: z.array(
    z.object({
      name: z.string(),
      type: z.enum(queueTypes),
      livePollers: z.number().nullable(),
      backlogCount: z.number().nullable(),
      backlogAgeSeconds: z.number().nullable(),
    }),
  ),
});
export type Measures = z.infer<typeof measuresSchema>;

const sampleSchema = measuresSchema.extend({ at: time });
export type Sample = z.infer<typeof sampleSchema>;

export const samplesSchema = z.object({
  from: time,
  to: time,
  versions: z.array(
    z.object({
      buildId: z.string(),
      samples: z
        .array(sampleSchema)
        .describe('Oldest first. Each holds until the next, or until `to`; nulls are a gap'),
    }),
  ),
});
export type Samples = z.infer<typeof samplesSchema>;
