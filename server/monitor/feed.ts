import type { Assessment } from '@/lib/assess';
import type { ReadPlan } from '@/lib/assess/plan';
import type { ClusterObservation, Observation } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';

/** One of the deployment's own objects has changed, Temporal has answered, or something has that many share. */
export type Cause = 'object' | 'reading' | 'cluster';

export type OnChange = (ref: DeploymentRef, cause?: Cause) => void;

/** Where the observations of one cluster come from. */
export interface Feed {
  readonly cluster: string;
  /** `onChange` names each deployment that appears, changes or goes. */
  start(onChange: OnChange): void;
  stop(): void;
  covers(namespace: string): boolean;
  observe(ref: DeploymentRef): Observation;
  observeCluster(): ClusterObservation;
  /** Tells it what the next verdict needs. */
  follow(ref: DeploymentRef, plan: ReadPlan): void;
  /** It is gone, and need not be named again unless it comes back. */
  forget?(ref: DeploymentRef): void;
  /** Hears each verdict once it has been stored. */
  announce?(assessment: Assessment): void;
}
