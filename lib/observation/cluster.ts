import type { WatchStatus } from './source';
import type { TemporalStatus } from './temporal';

export interface ClusterObservation {
  cluster: string;
  /** The kubeconfig context, for suggested commands. Null in-cluster. */
  context: string | null;
  server: string;
  watches: WatchStatus[];
  temporal: TemporalStatus[];
}
