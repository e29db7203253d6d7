import type { Assessment } from '../assess';
import { pageUrl } from '../links/urls';
import type { ClusterObservation, Heartbeat, Observation } from '../observation';
import type { Settings } from '../settings/settings';
import type { DeploymentView, Facts, Finding, StatusView } from '../views';

/** What a command has when it reads the cluster itself. */
export interface OwnReadings extends Pick<Assessment, 'memory' | 'plan'> {
  observation: Observation;
  settings: Settings;
  /** The first heartbeat that the command saw of each worker, to tell one that goes on beating. */
  firstBeats: Heartbeat[];
}

/** One deployment's latest verdict, without the platform's findings. */
export interface DeploymentSnapshot {
  view: DeploymentView;
  facts: Facts;
  /** Null when a running Rollcall gave the verdict. That one has history, so its badges need no second proof. */
  own: OwnReadings | null;
}

/** For a verdict that rests on nothing that we may trust. */
export const noFacts: Facts = {
  pollIntervalSeconds: 0,
  loading: false,
  resource: null,
  temporal: null,
  workAtRest: false,
  workProblem: null,
  suspectedRules: [],
  ignoredRules: [],
};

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
    (beat) => before?.own?.firstBeats.find((first) => isSameWorker(first, beat)) ?? beat,
  );
  return { view, facts: view.facts ?? noFacts, own: { memory, plan, observation, settings, firstBeats } };
}

/** All that a command knows at one instant. Its times are by the clock of whoever gave the verdicts. */
export interface FleetSnapshot {
  startedAt: number;
  now: number;
  status: StatusView;
  deployments: DeploymentSnapshot[];
  clusters: ClusterObservation[];
  /** The platform findings that there would be with no hold time. */
  suspected: Finding[];
  /** Why the running Rollcall gave no answer this time. */
  silence?: { text: string; sinceAt: number };
}

/** A deployment as the command line names it. With no cluster, it is meant in each cluster that has it. */
export interface Named {
  cluster: string | null;
  namespace: string;
  name: string;
}

/** A kubeconfig's name for the cluster may not be the dashboard's, so our own links leave it out. */
export function linkTo(publicUrl: string | null, { view, own }: DeploymentSnapshot, buildId?: string): string | null {
  const path = own ? pageUrl.go(view.namespace, view.name, buildId) : pageUrl.subject(view, buildId);
  return publicUrl && publicUrl + path;
}
