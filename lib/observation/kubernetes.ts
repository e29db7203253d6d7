import { compareText } from '../format/text';
import type { Coverage, WatchKind } from './source';

export interface Condition {
  type: string;
  /** Null for `Unknown`. */
  status: boolean | null;
  reason: string | null;
  message: string | null;
  changedAt: number | null;
}

export function conditionOf(conditions: Condition[], type: string): Condition | undefined {
  return conditions.find((condition) => condition.type === type);
}

/** A condition need have neither a message nor a reason. */
export function whyOf(condition: Condition | undefined): string {
  return condition?.message ?? condition?.reason ?? 'no reason is given';
}

export interface RampStep {
  percentage: number;
  pauseMs: number;
}

/** One version as the resource's status reports it. */
export interface ReportedVersion {
  buildId: string;
  /** `NotRegistered`, `Created`, `Inactive`, `Ramping`, `Current`, `Draining`, `Drained`, or a later addition. */
  status: string;
  healthyAt: number | null;
  drainedAt: number | null;
  eligibleForDeletion: boolean;
}

export interface ReportedTarget extends ReportedVersion {
  rampPercentage: number | null;
  rampChangedAt: number | null;
  gates: { workflowId: string; runId: string; taskQueue: string; status: string }[];
}

export interface WorkerDeployment {
  uid: string;
  /** Set on a TemporalWorkerDeployment. `hasTwin`: a WorkerDeployment of its name waits to take over. */
  legacy?: { hasTwin: boolean } | undefined;
  createdAt: number;
  deletingAt: number | null;
  finalizers: string[];
  generation: number;
  /** From the status, else from its conditions. */
  observedGeneration: number | null;
  /** Null when an autoscaler owns the count. */
  replicas: number | null;
  /** The count is under `spec.deployment`. */
  nestsReplicas?: boolean | undefined;
  connectionName: string;
  /** It names a ClusterConnection. */
  clusterConnection?: boolean | undefined;
  temporalNamespace: string;
  /** `Manual`, `AllAtOnce` or `Progressive`. */
  strategy: string;
  steps: RampStep[];
  gateWorkflowType: string | null;
  scaledownDelayMs: number;
  deleteDelayMs: number;
  /** Of a legacy object: who last changed its routing in Temporal. */
  lastModifier?: string | undefined;
  /** Null without a status, or while its build ID is empty. */
  target: ReportedTarget | null;
  current: ReportedVersion | null;
  deprecated: ReportedVersion[];
  conditions: Condition[];
}

export function hasStatus({ target, conditions }: WorkerDeployment): boolean {
  return target !== null || conditions.length > 0;
}

export function kindName(legacy: boolean): string {
  return legacy ? 'TemporalWorkerDeployment' : 'WorkerDeployment';
}

export function watchOf({ legacy }: WorkerDeployment): WatchKind {
  return legacy ? 'legacyDeployments' : 'workerDeployments';
}

const connectionKinds = {
  connections: 'Connection',
  legacyConnections: 'TemporalConnection',
  clusterConnections: 'ClusterConnection',
} as const;

export function connectionKindOf(resource: WorkerDeployment | null): {
  name: string;
  watch: keyof typeof connectionKinds;
} {
  const modern = resource?.clusterConnection ? 'clusterConnections' : 'connections';
  const watch = resource?.legacy ? 'legacyConnections' : modern;
  return { name: connectionKinds[watch], watch };
}

/** A name with a keyed hash of its value: enough to tell that it changed, not what it is. */
export interface Fingerprint {
  name: string;
  hash: string;
}

export interface ContainerSpec {
  name: string;
  image: string;
  /** Such as `{name: 'limits.memory', value: '256Mi'}`. */
  resources: { name: string; value: string }[];
  /** `envFrom` sources count as one entry named `envFrom`. The controller's own variables are left out. */
  env: Fingerprint[];
  /** Entries named `command` and `args`. */
  args: Fingerprint[];
}

/** A child Deployment. */
export interface Workload {
  name: string;
  buildId: string;
  /** Its worker group, where a build has several Deployments. */
  group?: string | undefined;
  /** Its pods were given another Temporal address or namespace than the one that we read. */
  keepsOldConnection?: boolean | undefined;
  createdAt: number;
  /** `spec.replicas`. */
  wanted: number;
  ready: number;
  /** The field manager that last set `spec.replicas`. */
  scaledBy: string | null;
  conditions: Condition[];
  /** In the template's order: the first is the worker. */
  containers: ContainerSpec[];
  /** Of the pod template, without the controller's own. */
  annotations: Fingerprint[];
}

export interface ContainerExit {
  code: number;
  reason: string | null;
  finishedAt: number;
}

export interface Container {
  name: string;
  init: boolean;
  image: string;
  imageId: string | null;
  restarts: number;
  /** Null unless it runs. */
  startedAt: number | null;
  waiting: { reason: string; message: string | null } | null;
  /** `state.terminated`. */
  exit: ContainerExit | null;
  /** `lastState.terminated`. */
  previousExit: ContainerExit | null;
}

export interface Pod {
  name: string;
  /** What a worker inside sees as its host: `spec.hostname`, else the name cut to 63. Null with `hostNetwork`. */
  hostname: string | null;
  buildId: string;
  createdAt: number;
  terminating: boolean;
  phase: string;
  /** `status.reason`, such as `Evicted`. */
  reason: string | null;
  node: string | null;
  /** `Ready` and `PodScheduled` only. */
  conditions: Condition[];
  /** Every container of the spec, with or without a status yet. */
  containers: Container[];
}

export interface TemporalTrigger {
  taskQueue: string | null;
  /** Empty when the trigger names none. */
  queueTypes: string[];
  /** `workerDeploymentBuildId`, else the older `buildId`. */
  buildId: string | null;
  /** The build ID comes from a variable, which we do not read. */
  buildFromEnv?: boolean | undefined;
  /** KEDA's name for the metric shows that it does not read `workerDeploymentBuildId`, as before 2.20. */
  buildIgnored?: boolean | undefined;
}

export interface Autoscaler {
  kind: 'ScaledObject' | 'HorizontalPodAutoscaler';
  name: string;
  /** Of the Deployment that `scaleTargetRef` names. */
  buildId: string;
  /** That Deployment's name. */
  workload?: string | undefined;
  createdAt: number;
  /** An HPA that a ScaledObject owns: that object's name. */
  ownedBy: string | null;
  /** With the kind's defaults; `idleReplicaCount` where it is set. */
  min: number;
  max: number;
  pollingIntervalMs: number | null;
  /** By annotation. */
  paused: boolean;
  pausedReplicas: number | null;
  /** From KEDA 2.18, one direction can be paused alone. */
  pausedOnly?: 'in' | 'out' | undefined;
  conditions: Condition[];
  triggers: TemporalTrigger[];
}

/** A WorkerResourceTemplate. */
export interface Template {
  name: string;
  /** The kind of object that it renders. */
  kind: string | null;
  conditions: Condition[];
  versions: { buildId: string; resourceName: string | null; error: string | null }[];
}

export interface KubernetesEvent {
  objectKind: string;
  objectName: string;
  /** Null for the WorkerDeployment and its templates. */
  buildId: string | null;
  warning: boolean;
  reason: string;
  message: string;
  count: number;
  lastAt: number;
}

export function newestFirst(events: KubernetesEvent[]): KubernetesEvent[] {
  return events.toSorted(
    (a, b) => b.lastAt - a.lastAt || compareText(a.objectName, b.objectName) || compareText(a.message, b.message),
  );
}

/** A Deployment of the controller itself. */
export interface Controller {
  namespace: string;
  name: string;
  release: string | null;
  /** From the image tag, else the version label, without its `v`. */
  version: string | null;
  /** Null when we may not read the namespace. */
  namespaceUid: string | null;
  /** Empty when it watches all. Absent when we cannot tell. */
  watchNamespaces?: string[] | undefined;
  ready: number;
}

/** Whether a controller's watch list may hold the namespace. One that we cannot tell may hold any. */
export function mayWatch(watchNamespaces: string[] | null | undefined, namespace: string): boolean {
  return !watchNamespaces?.length || watchNamespaces.includes(namespace);
}

export interface KubernetesFacts {
  /** Null when it is gone, unseen or malformed. */
  resource: WorkerDeployment | null;
  /** Objects of this deployment that could not be parsed. */
  malformed: { kind: WatchKind; name: string; reason: string }[];
  connection: { name: string; hostPort: string } | null;
  workloads: Workload[];
  pods: Pod[];
  autoscalers: Autoscaler[];
  templates: Template[];
  /** The newest 50. */
  events: KubernetesEvent[];
  controllers: Controller[];
  /** Of the watches that cover this deployment's namespace. */
  coverage: Record<WatchKind, Coverage>;
}
