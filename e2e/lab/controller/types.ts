import type { Kubelet } from '../kubelet/kubelet';
import type { Crash } from '../kubelet/types';
import type { Kube } from '../servers/kube';
import type { TemporalServer } from '../servers/temporal';
import type { Manager } from './manager';

export interface Gate {
  /** `passingGate`, `failingGate` or `smokeTest`. Any other name makes a gate that is stuck. */
  workflowType: string;
  input?: unknown;
}

/** How one build's pods look and what their worker does. */
export interface Behaviour {
  queues?: string[];
  activitySlots?: number;
  /** Crash-loops from the start. */
  crash?: Crash;
  /** It polls well and breaks the traffic. The last breaks `subscription`, and the others `chargeOrder`. */
  bug?: 'panic' | 'fail' | 'activity' | 'nondeterminism';
  unpullable?: boolean;
  unversioned?: boolean;
  /** Ignores the injected variables and polls under this build ID. */
  registerAs?: { buildId: string };
  memoryLimit?: string;
  env?: Record<string, string>;
  args?: string[];
  annotations?: Record<string, string>;
  /** The other containers of its pods, listed before the worker. They have no process. */
  sidecars?: { name: string; image: string }[];
  /** Laid over the worker's container. */
  container?: Record<string, unknown>;
  /** The four characters that end the build ID, in place of a hash of the pod template. */
  suffix?: string;
}

export interface KedaOptions {
  minReplicaCount?: number;
}

export interface AppOptions {
  namespace: string;
  name: string;
  /** One queue named as the deployment, unless given. */
  queues?: string[];
  replicas?: number;
  rollout?: {
    strategy: 'Manual' | 'AllAtOnce' | 'Progressive';
    steps?: { rampPercentage: number; pauseDuration: string }[];
  };
  sunset?: { scaledownDelay?: string; deleteDelay?: string };
  gate?: Gate;
  keda?: KedaOptions | boolean;
  temporalNamespace?: string;
  /** A TemporalWorkerDeployment and a TemporalConnection, with the status of controller 1.3, until `migrate`. */
  legacy?: boolean;
  /** A ClusterConnection in place of a Connection. */
  clusterConnection?: boolean;
  /** Laid over the Connection's spec. The workers always reach the lab's server. */
  connection?: Record<string, unknown>;
  /** The contents of a Secret named as the deployment, which its pods refer to. */
  secret?: Record<string, string>;
  /** The WorkerDeployment's `team` label. */
  owner?: string;
  annotations?: Record<string, string>;
}

export interface Step {
  at: Date;
  /** `namespace/name` */
  deployment: string;
  step: string;
  buildId: string;
  percentage?: number;
}

/** What the scripted steps act on. */
export interface LabContext {
  kube: Kube;
  temporal: TemporalServer;
  kubelet: Kubelet;
  controller: Manager;
  steps: Step[];
  /** For a server or timer in this process that must end with the lab. */
  onStop(cleanup: () => unknown): void;
}
