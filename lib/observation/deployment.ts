import { z } from 'zod';
import { kubernetesFactsSchema } from './kubernetes';
import { temporalFactsSchema } from './temporal';

/**
 * The facts about one WorkerDeployment, as plain JSON.
 * Every instant in it is in epoch milliseconds, under a name that ends in `At`.
 * Recordings hold it, and every later release must read them: a new field is optional or has a default.
 */
export const observationSchema = z.object({
  ref: z.object({ cluster: z.string(), namespace: z.string(), name: z.string() }),
  /** The kubeconfig context, for suggested commands. Null in-cluster. */
  context: z.string().nullable(),
  kubernetes: kubernetesFactsSchema,
  /** Null while we do not know which Temporal it uses. */
  temporal: temporalFactsSchema.nullable(),
});
export type Observation = z.infer<typeof observationSchema>;
