import type { Controller, Pod } from './kubernetes';
import type { WatchStatus } from './source';
import type { TemporalStatus } from './temporal';

/** What one optional source holds. Unless it is `synced`, the items are at most what was last seen. */
export interface PlatformReading<Item> extends Pick<WatchStatus, 'coverage' | 'lastGoodAt' | 'problem'> {
  items: Item[];
}

export interface ControllerPod extends Pod {
  namespace: string;
  release: string | null;
}

/** A `FailedMount` Event: a pod's own status says only `ContainerCreating`. */
export interface MountFailure {
  namespace: string;
  pod: string;
  message: string;
  lastAt: number;
}

export interface HelmRelease {
  namespace: string;
  name: string;
}

/** The little that we keep of a CustomResourceDefinition. */
export interface Definition {
  name: string;
  /** Null unless it has the label and both annotations that Helm asks for. */
  helmRelease: HelmRelease | null;
  /** Those of the release table's telltale fields that its schema has. */
  fields: string[];
}

/** A validating webhook configuration of the controller's. */
export interface Webhook {
  name: string;
  /** The namespace of the Service that it calls. */
  namespace: string;
  resources: string[];
  hasCaBundle: boolean;
  /** Whether a call that fails refuses the change. */
  failsClosed: boolean;
  /** The cert-manager Certificate that its CA comes from, as `namespace/name`. */
  caFrom: string | null;
}

/** The main Deployment of KEDA or of cert-manager. */
export interface Addon {
  namespace: string;
  release: string | null;
  version: string | null;
}

export interface PlatformFacts {
  /** Their coverage is that of the `controllers` watches. */
  controllers: Controller[];
  pods: PlatformReading<ControllerPod>;
  mountFailures: PlatformReading<MountFailure>;
  /** The full names of the `temporal.io` resources that API discovery lists. */
  served: PlatformReading<string>;
  definitions: PlatformReading<Definition>;
  webhooks: PlatformReading<Webhook>;
  keda: PlatformReading<Addon>;
  certManager: PlatformReading<Addon>;
}

export interface ClusterObservation {
  cluster: string;
  /** The kubeconfig context, for suggested commands. Null in-cluster. */
  context: string | null;
  server: string;
  watches: WatchStatus[];
  temporal: TemporalStatus[];
  /** Absent from recordings that are older than the field. */
  platform?: PlatformFacts | undefined;
}

/** Every watch and every Temporal has given a first answer, good or bad. */
export function hasAnswered({ watches, temporal }: ClusterObservation): boolean {
  return (
    watches.length > 0 &&
    watches.every(({ coverage }) => coverage !== 'loading') &&
    temporal.every(({ problem, lastGoodAt }) => problem !== null || lastGoodAt !== null)
  );
}
