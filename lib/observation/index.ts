import type { KubernetesFacts } from './kubernetes';
import type { DeploymentRef } from './ref';
import type { TemporalFacts } from './temporal';

export * from './cluster';
export * from './kubernetes';
export * from './source';
export * from './temporal';

/**
 * The facts about one WorkerDeployment, as plain JSON.
 * Every instant in it is in epoch milliseconds, under a name that ends in `At`.
 */
export interface Observation {
  ref: DeploymentRef;
  /** The kubeconfig context, for suggested commands. Null in-cluster. */
  context: string | null;
  kubernetes: KubernetesFacts;
  /** Null while we do not know which Temporal it uses. */
  temporal: TemporalFacts | null;
}
