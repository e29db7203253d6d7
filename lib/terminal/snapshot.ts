import type { Assessment } from '../assess';
import { pageUrl } from '../links/urls';
import type { ClusterObservation, Heartbeat, Observation } from '../observation';
import type { DeploymentRef } from '../observation/ref';
import type { Settings } from '../settings/settings';
import type { Finding, StatusView } from '../views';

/** One deployment's latest verdict, with the facts that it rests on. */
export interface DeploymentSnapshot extends Pick<Assessment, 'view' | 'memory' | 'plan'> {
  observation: Observation;
  settings: Settings;
  /** The first heartbeat that the command saw of each worker, to tell one that goes on beating. */
  firstBeats: Heartbeat[];
}

export function isSameWorker(a: Heartbeat, b: Heartbeat): boolean {
  return a.identity === b.identity && a.host === b.host && a.taskQueue === b.taskQueue && a.buildId === b.buildId;
}

export function nextSnapshot(
  before: DeploymentSnapshot | undefined,
  { view, memory, plan }: Assessment,
  observation: Observation,
  settings: Settings,
): DeploymentSnapshot {
  const firstBeats = (observation.temporal?.heartbeats?.workers ?? []).map(
    (beat) => before?.firstBeats.find((first) => isSameWorker(first, beat)) ?? beat,
  );
  return { view, memory, plan, observation, settings, firstBeats };
}

/** All that a command knows at one instant. */
export interface FleetSnapshot {
  now: number;
  status: StatusView;
  deployments: DeploymentSnapshot[];
  clusters: ClusterObservation[];
  /** The platform findings that there would be with no hold time. */
  suspected: Finding[];
}

/** A deployment as the command line names it. With no cluster, it is meant in each cluster that has it. */
export interface Named {
  cluster: string | null;
  namespace: string;
  name: string;
}

export function linkTo(publicUrl: string | null, ref: DeploymentRef, buildId?: string): string | null {
  return publicUrl && publicUrl + pageUrl.subject(ref, buildId);
}
