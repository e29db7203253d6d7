import type { z } from 'zod';
import type { ClusterObservation } from '@/lib/observation';
import { maybeText, record, text } from './fields';
import { watches } from './kubernetes';
import { temporalStatuses } from './temporal';

export const clusterSchema: z.ZodType<ClusterObservation> = record({
  cluster: text,
  context: maybeText,
  server: text,
  watches,
  temporal: temporalStatuses,
});
