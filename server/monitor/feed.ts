import type { Assessment } from '@/lib/assess';
import type { ReadPlan } from '@/lib/assess/plan';
import type { ClusterObservation, Observation } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';

/** Where the observations of one cluster come from. */
export interface Feed {
  readonly cluster: string;
  /** `onChange` names each deployment that appears, changes or goes. */
  start(onChange: (ref: DeploymentRef) => void): void;
  stop(): void;
  covers(namespace: string): boolean;
  observe(ref: DeploymentRef): Observation;
  observeCluster(): ClusterObservation;
  /** Tells it what the next verdict needs. */
  follow(ref: DeploymentRef, plan: ReadPlan): void;
  /** Hears each verdict once it has been stored. */
  announce?(assessment: Assessment): void;
}
