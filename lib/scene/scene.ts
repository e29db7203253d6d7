import type {
  GateRun,
  KubernetesEvent,
  KubernetesFacts,
  PinnedReading,
  ReportedVersion,
  TemporalFacts,
  VersionSummary,
  WorkerDeployment,
  Workload,
} from '../observation';
import type { DeploymentRef } from '../observation/ref';
import type { Settings } from '../settings/settings';
import type { Phase } from '../views';
import type { JudgedWork } from '../work/judge';
import type { QueueVerdict } from './badge';
import type { ContainerMemory, Memory, PodMemory, Routing, VersionMemory } from './memory';
import type { PodState } from './pods';
import type { Diversion } from './queue-routing';
import type { ScalerState } from './scalers';
import type { Visibility } from './visibility';

/** What holds for the whole deployment. */
export interface Context {
  ref: DeploymentRef;
  kubeContext: string | null;
  now: number;
  settings: Settings;
  kubernetes: KubernetesFacts;
  resource: WorkerDeployment | null;
  temporal: TemporalFacts | null;
  /** Where its Temporal is, or last was. */
  site: Memory['temporal'];
  deleted: boolean;
  /** `WorkerDeployment` or `TemporalWorkerDeployment`, as it is or last was. */
  kind: string;
  /** Its team, as it is or last was. */
  owner: string | null;
  sees: Visibility;
  /** How far Temporal's clock is behind ours. */
  clockLagMs: number;
  /** What we have learned of which container is the worker. */
  containers: ContainerMemory[];
  routing: Routing;
}

/** All that is known about one build, joined. */
export interface VersionFacts {
  buildId: string;
  phase: Phase;
  isTarget: boolean;
  /** Its share of new workflows, in percent. */
  traffic: number;
  /** `traffic` rests on a guess at the ramp. */
  trafficUnknown: boolean;
  reported: ReportedVersion | undefined;
  summary: VersionSummary | undefined;
  /** A worker of this build has polled. */
  registered: boolean;
  /** Its Deployments as one: their replicas summed, with the first one's template. */
  workload: Workload | undefined;
  /** One for each worker group. */
  workloads: Workload[];
  pods: PodState[];
  podMemories: PodMemory[];
  scalers: ScalerState[];
  /** Newest first. */
  events: KubernetesEvent[];
  /** The latest run of each gate. */
  gates: GateRun[];
  pinned: PinnedReading | null;
  /** When the version, its replicas, a pod or a container last started. */
  lastStartAt: number;
  /** It is inside the startup grace of its own creation or return, and no pod is failing. */
  inGrace: boolean;
  memory: VersionMemory;
}

export interface Version extends VersionFacts {
  queues: QueueVerdict[];
  /** Its queues on which another deployment takes from `traffic`. Absent when there is none. */
  diversions?: Diversion[];
  /** Pruned, and nothing speaks of it any more: its memory is the very object that came in. */
  dormant?: true;
}

/** What rules and views read: an observation, joined and judged. */
export interface Scene extends Context {
  /** Newest first. */
  versions: Version[];
  current: Version | undefined;
  target: Version | undefined;
  /** The target, while it is not current. */
  candidate: Version | undefined;
  work: JudgedWork;
}
