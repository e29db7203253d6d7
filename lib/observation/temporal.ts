import type { Problem } from './source';

export const queueTypes = ['workflow', 'activity', 'nexus'] as const;
export type QueueType = (typeof queueTypes)[number];

export interface QueueRef {
  name: string;
  type: QueueType;
}

export function queueKey(queue: QueueRef): string {
  return `${queue.type}:${queue.name}`;
}

export interface Reading {
  /** When the request was sent, by our clock: the answer is at least this new. */
  readAt: number;
}

export interface VersionSummary {
  buildId: string;
  status: 'inactive' | 'current' | 'ramping' | 'draining' | 'drained' | 'created' | 'other';
  createdAt: number | null;
  firstActivatedAt: number | null;
  lastCurrentAt: number | null;
  lastDeactivatedAt: number | null;
  drainedAt: number | null;
}

export interface RoutingReading extends Reading {
  /** False when Temporal knows no such deployment. */
  exists: boolean;
  current: string | null;
  ramping: string | null;
  rampPercentage: number;
  rampChangedAt: number | null;
  propagating: boolean;
  managerIdentity: string | null;
  versions: VersionSummary[];
}

export interface Backlog {
  count: number;
  ageMs: number;
  dispatchRate: number;
}

export interface Poller {
  identity: string;
  /** Both null for an unversioned worker. */
  deploymentName: string | null;
  buildId: string | null;
  /** By Temporal's clock. */
  polledAt: number;
  /** Our first reading that showed this timestamp. */
  firstReadAt: number;
  /** Our last reading that showed an older one; null if we never saw it advance. */
  priorReadAt: number | null;
}

export interface QueueReading extends Reading, QueueRef {
  /** The first of the unbroken run of good readings that this one ends. */
  steadyAt: number;
  /** The last reading at which the whole queue had no backlog. */
  emptyAt: number | null;
  /** Of every deployment and version. */
  pollers: Poller[];
  /** Of the whole queue. */
  backlog: Backlog | null;
}

export interface VersionQueuesReading extends Reading {
  buildId: string;
  queues: QueueRef[];
}

export interface VersionBacklogReading extends Reading {
  buildId: string;
  queues: (QueueRef & { backlog: Backlog })[];
}

export interface Heartbeat {
  identity: string;
  host: string | null;
  taskQueue: string;
  deploymentName: string | null;
  buildId: string | null;
  sdk: string | null;
  beatAt: number;
  slots: { type: QueueType; used: number; free: number }[];
}

export interface HeartbeatsReading extends Reading {
  /** Those that carry this deployment's name, or come from one of its pods. */
  workers: Heartbeat[];
}

export interface PinnedReading extends Reading {
  buildId: string;
  count: number;
  oldest: { workflowId: string; runId: string; startedAt: number } | null;
}

export const gateStatuses = ['Running', 'Completed', 'Failed', 'Canceled', 'Terminated', 'TimedOut'] as const;
export type GateStatus = (typeof gateStatuses)[number];

export interface GateRun {
  workflowId: string;
  runId: string;
  workflowType: string | null;
  taskQueue: string;
  status: GateStatus;
  startedAt: number | null;
  closedAt: number | null;
  timesOutAt: number | null;
  /** The innermost failure: final when closed, the latest while running. */
  failure: string | null;
  /** What a running gate is waiting on, when that is not its own work. */
  obstacle: { kind: 'workflow-task' | 'activity' | 'unclaimed'; attempts: number; sinceAt: number | null } | null;
}

export interface GateReading extends Reading {
  buildId: string;
  workflowId: string;
  /** Null when Temporal has no such workflow. */
  run: GateRun | null;
}

export interface TemporalFacts {
  address: string;
  namespace: string;
  /** The Service behind `address`, while we reach it through the tunnel. */
  tunnelTo?: ServiceAddress | undefined;
  /** Base of Temporal's UI. */
  uiUrl: string | null;
  problem: Problem | null;
  /** How often queues, routing, and heartbeats and pinned counts are really read, after the budget has stretched the poll interval. */
  queueIntervalMs: number;
  routingIntervalMs: number;
  visibilityIntervalMs: number;
  routing: RoutingReading | null;
  versionQueues: VersionQueuesReading[];
  queues: QueueReading[];
  backlogs: VersionBacklogReading[];
  heartbeats: HeartbeatsReading | null;
  pinned: PinnedReading[];
  gates: GateReading[];
  /** The other deployments on this connection that should be polling, and how many of them are not. */
  neighbours: { total: number; silent: number };
}

export const authModes = ['plaintext', 'tls', 'mtls', 'api-key'] as const;
export const credentialOrigins = ['connection', 'settings', 'environment'] as const;
export const routes = ['direct', 'mapped', 'tunnel'] as const;

export interface ServiceAddress {
  namespace: string;
  name: string;
  port: number;
  /** One pod of a headless Service. */
  hostname?: string | undefined;
}

/** In Kubernetes. */
export interface Permission {
  verbs: string[];
  resource: string;
  namespace: string;
  name: string | null;
}

/** What stops a call before it reaches Temporal. */
export interface AccessBlock {
  permission?: Permission | undefined;
  inTunnel?: boolean | undefined;
  /** The address that the allow-list lacks. */
  notAllowed?: string | undefined;
}

/** How we reach one Temporal namespace. Never a credential itself. */
export interface TemporalAccess {
  /** Each Connection that leads there: `namespace/name`, or a ClusterConnection's name. */
  connections: string[];
  mode: (typeof authModes)[number];
  credentialsFrom: (typeof credentialOrigins)[number];
  route: (typeof routes)[number];
  /** The client certificate. `holder` is its Secret as `namespace/name`, or its file. */
  certificate: { holder: string; endsAt: number } | null;
  /** What this server has no API for, in words such as "worker heartbeats". */
  missingFeatures: string[];
  /** The Service that the address names, if it has the form of one and is not mapped. */
  service?: ServiceAddress | undefined;
  obstacle?: AccessBlock | undefined;
}

export interface TemporalStatus {
  /** Tells apart two credentials for one address and namespace. */
  key: string;
  hostPort: string;
  /** What we dial: `hostPort`, unless a setting maps it. */
  address: string;
  namespace: string;
  lastGoodAt: number | null;
  problem: Problem | null;
  /** Above 1 when the budget stretches the poll interval. */
  stretch: number;
  callsPerSecond: number;
  /** `namespace/name` of each deployment read through it. */
  deployments: string[];
  /** Absent from recordings that are older than the field. */
  access?: TemporalAccess | undefined;
}
