import type { GateRun, QueueRef } from '../observation';
import type { Phase, VersionView, WorkersHealthy } from '../views';
import type { TrackedFinding } from './tracked-findings';

/** Who gets new workflows, and who still has pinned ones. */
export interface Routing {
  /** When we learned it: only a later reading replaces it. */
  asOfAt: number;
  current: string | null;
  ramping: string | null;
  percentage: number;
  /** Neither the status nor Temporal has given `percentage`, so it must not be stated. */
  isGuess?: boolean | undefined;
  rampChangedAt: number | null;
  draining: string[];
}

export interface PodMemory {
  name: string;
  hostname: string | null;
  buildId: string;
  /** When its worker container started; null while that does not run. */
  startedAt: number | null;
  /** The worker container's last stop, by the node's clock and by ours. */
  stop: { at: number; seenAt: number } | null;
  goneAt: number | null;
  /** Recent non-zero exits: a pod's status holds only the last. */
  exits: { container: string; at: number }[];
}

/** A queue with no live poller. */
export interface QueueSilence extends QueueRef {
  sinceAt: number;
  lastPollAt: number | null;
  /** It has been judged `no-pollers`. */
  outage: boolean;
  /** It was last judged `idle`. */
  asleep: boolean;
  hadTask: boolean;
  /** When a heartbeat last showed it saturated. */
  busyAt?: number | undefined;
}

/** A phase or ramp step that is on the timeline. */
export interface Step {
  serial: number;
  phase: Phase;
  percentage: number | null;
  at: number;
  /** Temporal or Kubernetes gave `at`, we watched it happen, or neither. */
  timing: 'told' | 'seen' | 'approximate';
}

export interface ScalerMemory {
  name: string;
  trouble: { sinceAt: number; error: string } | null;
}

export interface VersionMemory {
  buildId: string;
  bornAt: number;
  phase: Phase;
  isTarget: boolean;
  image: string | null;
  registeredAt: number | null;
  queues: QueueRef[];
  silences: QueueSilence[];
  /** Null while we have not seen its replica count. */
  wanted: number | null;
  /** When it last rose from zero replicas or came back as the target. */
  wokeAt: number | null;
  /** When we saw that no replica is wanted. */
  zeroAt: number | null;
  /** When we saw that a Deployment of it has no ready replica. */
  unreadyAt?: number | undefined;
  /** Oldest first. */
  gates: GateRun[];
  scalers: ScalerMemory[];
  /** The build that was current when this one appeared. */
  predecessor: string | null;
  changes: VersionView['changes'];
  /** The latest ones, oldest first. */
  steps: Step[];
  /** The serial of the last ramp step whose pollers are on the timeline. */
  pollersNoted: number | null;
}

/**
 * What one assessment hands to the next. It is stored, so a later release must read this shape:
 * add fields as optional, or migrate.
 */
export interface Memory {
  uid: string | null;
  /** It is, or last was, a TemporalWorkerDeployment. */
  legacy?: boolean;
  /** Of the controller that we last saw manage it. */
  controllerVersion?: string | undefined;
  /** The last assessment could see the controller. */
  sawController?: boolean;
  deletedAt: number | null;
  /** The open stretch in which we are not watching. */
  gap: { sinceAt: number; reason: string } | null;
  /** Kept so that links into Temporal's UI outlive the Connection. */
  temporal: { address: string; namespace: string; uiUrl: string | null } | null;
  /** How far Temporal's clock is behind ours. */
  clockLagMs?: number;
  routing: Routing | null;
  /** The routing in the resource's status, to notice when it changes. */
  reportedRouting: string | null;
  versions: VersionMemory[];
  pods: PodMemory[];
  findings: TrackedFinding[];
  workersHealthy: { reason: WorkersHealthy['reason']; sinceAt: number } | null;
}

export const emptyMemory: Memory = {
  uid: null,
  deletedAt: null,
  gap: null,
  temporal: null,
  routing: null,
  reportedRouting: null,
  versions: [],
  pods: [],
  findings: [],
  workersHealthy: null,
};

export function newVersionMemory(buildId: string, bornAt: number): VersionMemory {
  return {
    buildId,
    bornAt,
    phase: 'pending',
    isTarget: false,
    image: null,
    registeredAt: null,
    queues: [],
    silences: [],
    wanted: null,
    wokeAt: null,
    zeroAt: null,
    gates: [],
    scalers: [],
    predecessor: null,
    changes: null,
    steps: [],
    pollersNoted: null,
  };
}
