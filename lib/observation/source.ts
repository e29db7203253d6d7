export const problemKinds = [
  'refused',
  'dns',
  'tls',
  'timeout',
  'credentials',
  'forbidden',
  'rate-limited',
  'not-found',
  'clock-skew',
  'other',
] as const;
export type ProblemKind = (typeof problemKinds)[number];

/** Why a source cannot be read. */
export interface Problem {
  kind: ProblemKind;
  /** The source's own words, cut to length. Never a credential. */
  detail: string;
  /** When this run of failures began. */
  sinceAt: number;
}

export const watchKinds = [
  'workerDeployments',
  'connections',
  'templates',
  'workloads',
  'pods',
  'scaledObjects',
  'hpas',
  'events',
  'controllers',
  'legacyDeployments',
  'legacyConnections',
  'clusterConnections',
] as const;
export type WatchKind = (typeof watchKinds)[number];

/** Kinds that many clusters have no object of. */
export const occasionalKinds: WatchKind[] = ['legacyDeployments', 'legacyConnections', 'clusterConnections'];

/** WorkerDeployments, and the TemporalWorkerDeployments of controllers up to 1.6. */
export const deploymentKinds: WatchKind[] = ['workerDeployments', 'legacyDeployments'];

/**
 * `synced` and `absent` (the cluster does not serve the kind) prove that what we do not hold does not exist.
 * Under `loading` and `failed` we hold at most what was last seen.
 */
export type Coverage = 'synced' | 'absent' | 'loading' | 'failed';

export interface WatchStatus {
  kind: WatchKind;
  /** The API's name for it, such as `scaledobjects.keda.sh`. */
  resource: string;
  /** Null for all namespaces. */
  namespace: string | null;
  coverage: Coverage;
  /** The last list, event, bookmark or accepted watch request. */
  lastGoodAt: number | null;
  problem: Problem | null;
  /** On a cluster-wide list of deployments that is forbidden: the namespace that is watched in its place. */
  narrowedTo?: string | undefined;
  /** On a kind that not every cluster needs: a deployment that we show depends on it. */
  inUse?: boolean | undefined;
}
