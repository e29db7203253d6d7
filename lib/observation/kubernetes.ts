import { z } from 'zod';
import { crashLogSchema } from './crash-log';
import { templateAreas, watchKinds } from './kinds';
import { millis } from './limits';
import { coverageSchema } from './source';

const conditionSchema = z.object({
  type: z.string(),
  /** Null for `Unknown`. */
  status: z.boolean().nullable(),
  reason: z.string().nullable(),
  message: z.string().nullable(),
  changedAt: millis.nullable(),
});
export type Condition = z.infer<typeof conditionSchema>;

const rampStepSchema = z.object({
  percentage: z.number(),
  pauseMs: millis,
});
export type RampStep = z.infer<typeof rampStepSchema>;

/** One version as the resource's status reports it. */
const reportedVersionSchema = z.object({
  buildId: z.string(),
  /** `NotRegistered`, `Created`, `Inactive`, `Ramping`, `Current`, `Draining`, `Drained`, or a later addition. */
  status: z.string(),
  healthyAt: millis.nullable(),
  drainedAt: millis.nullable(),
  eligibleForDeletion: z.boolean(),
});
export type ReportedVersion = z.infer<typeof reportedVersionSchema>;

const reportedTargetSchema = reportedVersionSchema.extend({
  rampPercentage: z.number().nullable(),
  rampChangedAt: millis.nullable(),
  gates: z.array(z.object({ workflowId: z.string(), runId: z.string(), taskQueue: z.string(), status: z.string() })),
});
export type ReportedTarget = z.infer<typeof reportedTargetSchema>;

const workerDeploymentSchema = z.object({
  uid: z.string(),
  /** Set on a TemporalWorkerDeployment. `hasTwin`: a WorkerDeployment of its name waits to take over. */
  legacy: z.object({ hasTwin: z.boolean() }).optional(),
  /** The value of the first of the `--owner-label` labels that it or its pod template has. */
  owner: z.string().optional(),
  createdAt: millis,
  deletingAt: millis.nullable(),
  finalizers: z.array(z.string()),
  generation: z.number(),
  /** From the status, else from its conditions. */
  observedGeneration: z.number().nullable(),
  /** Null when an autoscaler owns the count. */
  replicas: z.number().nullable(),
  /** The count is under `spec.deployment`. */
  nestsReplicas: z.boolean().optional(),
  /** `unsafeCustomBuildID` names the build, and the pod template does not. */
  customBuildId: z.boolean().optional(),
  connectionName: z.string(),
  /** It names a ClusterConnection. */
  clusterConnection: z.boolean().optional(),
  temporalNamespace: z.string(),
  /** `Manual`, `AllAtOnce` or `Progressive`. */
  strategy: z.string(),
  steps: z.array(rampStepSchema),
  gateWorkflowType: z.string().nullable(),
  scaledownDelayMs: millis,
  deleteDelayMs: millis,
  /** Of a legacy object: who last changed its routing in Temporal. */
  lastModifier: z.string().optional(),
  /** The time in the status's conflict token: Temporal's last change before the controller read it. */
  conflictTokenAt: millis.optional(),
  /** Null without a status, or while its build ID is empty. */
  target: reportedTargetSchema.nullable(),
  current: reportedVersionSchema.nullable(),
  deprecated: z.array(reportedVersionSchema),
  conditions: z.array(conditionSchema),
});
export type WorkerDeployment = z.infer<typeof workerDeploymentSchema>;

/** A name with a keyed hash of its value: enough to tell that it changed, not what it is. */
const fingerprintSchema = z.object({
  name: z.string(),
  hash: z.string(),
});
export type Fingerprint = z.infer<typeof fingerprintSchema>;

const containerSpecSchema = z.object({
  name: z.string(),
  image: z.string(),
  /** The annotation `kubectl.kubernetes.io/default-container` names it. */
  isDefault: z.boolean().optional(),
  /** Such as `{name: 'limits.memory', value: '256Mi'}`. */
  resources: z.array(z.object({ name: z.string(), value: z.string() })),
  /** `envFrom` sources count as one entry named `envFrom`. The controller's own variables are left out. */
  env: z.array(fingerprintSchema),
  /** Entries named `command` and `args`. */
  args: z.array(fingerprintSchema),
});
export type ContainerSpec = z.infer<typeof containerSpecSchema>;

export const templatePartSchema = z.object({
  area: z.enum(templateAreas),
  container: z.string().nullable(),
  name: z.string(),
});

/** A part of a Deployment's pod template that another field manager than its creator has set, and when it last wrote. */
const driftSchema = templatePartSchema.extend({
  change: z.enum(['added', 'changed', 'removed']),
  by: z.string().nullable(),
  at: millis.nullable(),
});
export type Drift = z.infer<typeof driftSchema>;

/** A child Deployment. */
const workloadSchema = z.object({
  name: z.string(),
  buildId: z.string(),
  /** Its worker group, where a build has several Deployments. */
  group: z.string().optional(),
  /** Its pods were given another Temporal address or namespace than the one that we read. */
  keepsOldConnection: z.boolean().optional(),
  createdAt: millis,
  /** `spec.replicas`. */
  wanted: z.number(),
  ready: z.number(),
  /** The field manager that last set `spec.replicas`. */
  scaledBy: z.string().nullable(),
  conditions: z.array(conditionSchema),
  /** Its two labels, as a selector. */
  selector: z.string().optional(),
  /** In the template's order. */
  containers: z.array(containerSpecSchema),
  initContainers: z.array(containerSpecSchema).optional(),
  /** The rest of the pod template, without the controller's own. */
  parts: z.array(templatePartSchema.extend({ hash: z.string() })).optional(),
  /** From the controller's hash of the user's whole template, which also covers orders and fields that we do not know. */
  templateHash: z.string().optional(),
  drift: z.array(driftSchema).optional(),
  /** Of the pod template, without the controller's own. */
  annotations: z.array(fingerprintSchema),
});
export type Workload = z.infer<typeof workloadSchema>;

const containerExitSchema = z.object({
  code: z.number(),
  reason: z.string().nullable(),
  startedAt: millis.optional(),
  finishedAt: millis,
});
export type ContainerExit = z.infer<typeof containerExitSchema>;

const containerSchema = z.object({
  name: z.string(),
  init: z.boolean(),
  /** An init container that keeps running. */
  sidecar: z.boolean().optional(),
  /** What its readiness and startup probes have found. */
  ready: z.boolean().optional(),
  started: z.boolean().optional(),
  image: z.string(),
  imageId: z.string().nullable(),
  restarts: z.number(),
  /** Null unless it runs. */
  startedAt: millis.nullable(),
  waiting: z.object({ reason: z.string(), message: z.string().nullable() }).nullable(),
  /** `state.terminated`. */
  exit: containerExitSchema.nullable(),
  /** `lastState.terminated`. */
  previousExit: containerExitSchema.nullable(),
});
export type Container = z.infer<typeof containerSchema>;

export const podSchema = z.object({
  name: z.string(),
  /** What a worker inside sees as its host: `spec.hostname`, else the name cut to 63. Null with `hostNetwork`. */
  hostname: z.string().nullable(),
  buildId: z.string(),
  createdAt: millis,
  terminating: z.boolean(),
  phase: z.string(),
  /** `status.reason`, such as `Evicted`. */
  reason: z.string().nullable(),
  message: z.string().optional(),
  node: z.string().nullable(),
  /** `Ready`, `PodScheduled` and `DisruptionTarget` only. */
  conditions: z.array(conditionSchema),
  /** Every container of the spec, with or without a status yet. */
  containers: z.array(containerSchema),
});
export type Pod = z.infer<typeof podSchema>;

const temporalTriggerSchema = z.object({
  taskQueue: z.string().nullable(),
  /** Empty when the trigger names none. */
  queueTypes: z.array(z.string()),
  /** `workerDeploymentBuildId`, else the older `buildId`. */
  buildId: z.string().nullable(),
  /** The build ID comes from a variable, which we do not read. */
  buildFromEnv: z.boolean().optional(),
  /** KEDA's name for the metric shows that it does not read `workerDeploymentBuildId`, as before 2.20. */
  buildIgnored: z.boolean().optional(),
  /** `workerDeploymentName`. */
  deploymentName: z.string().optional(),
  /** With KEDA's default. Absent where it comes from a variable. */
  namespace: z.string().optional(),
  /** `activationTargetQueueSize`, unless a formula decides in its place. */
  activation: z.number().optional(),
});
export type TemporalTrigger = z.infer<typeof temporalTriggerSchema>;

const autoscalerSchema = z.object({
  kind: z.enum(['ScaledObject', 'HorizontalPodAutoscaler']),
  name: z.string(),
  /** Of the Deployment that `scaleTargetRef` names. */
  buildId: z.string(),
  /** That Deployment's name. */
  workload: z.string().optional(),
  createdAt: millis,
  /** An HPA that a ScaledObject owns: that object's name. */
  ownedBy: z.string().nullable(),
  /** With the kind's defaults; `idleReplicaCount` where it is set. */
  min: z.number(),
  /** `minReplicaCount`, where `idleReplicaCount` hides it. */
  activeMin: z.number().optional(),
  max: z.number(),
  pollingIntervalMs: millis.nullable(),
  /** By annotation. */
  paused: z.boolean(),
  pausedReplicas: z.number().nullable(),
  /** From KEDA 2.18, one direction can be paused alone. */
  pausedOnly: z.enum(['in', 'out']).optional(),
  conditions: z.array(conditionSchema),
  triggers: z.array(temporalTriggerSchema),
  /** It also has triggers of other types. */
  otherTriggers: z.boolean().optional(),
  cooldownMs: millis.optional(),
});
export type Autoscaler = z.infer<typeof autoscalerSchema>;

/** A WorkerResourceTemplate. */
const templateSchema = z.object({
  name: z.string(),
  /** The kind of object that it renders. */
  kind: z.string().nullable(),
  conditions: z.array(conditionSchema),
  versions: z.array(
    z.object({ buildId: z.string(), resourceName: z.string().nullable(), error: z.string().nullable() }),
  ),
});
export type Template = z.infer<typeof templateSchema>;

const kubernetesEventSchema = z.object({
  objectKind: z.string(),
  objectName: z.string(),
  container: z.string().optional(),
  /** Null for the WorkerDeployment and its templates. */
  buildId: z.string().nullable(),
  warning: z.boolean(),
  reason: z.string(),
  message: z.string(),
  /** The program that reported it, if it says. */
  component: z.string().optional(),
  count: z.number(),
  lastAt: millis,
});
export type KubernetesEvent = z.infer<typeof kubernetesEventSchema>;

/** A Deployment of the controller itself. */
export const controllerSchema = z.object({
  namespace: z.string(),
  name: z.string(),
  release: z.string().nullable(),
  /** From the image tag, else the version label, without its `v`. */
  version: z.string().nullable(),
  /** Null when we may not read the namespace. */
  namespaceUid: z.string().nullable(),
  /** Empty when it watches all. Absent when we cannot tell. */
  watchNamespaces: z.array(z.string()).optional(),
  ready: z.number(),
});
export type Controller = z.infer<typeof controllerSchema>;

/** Kinds that the first recordings did not watch. */
const laterKinds = { legacyDeployments: 'absent', legacyConnections: 'absent', clusterConnections: 'absent' } as const;

export const kubernetesFactsSchema = z.object({
  /** Null when it is gone, unseen or malformed. */
  resource: workerDeploymentSchema.nullable(),
  /** Objects of this deployment that could not be parsed. */
  malformed: z.array(z.object({ kind: z.enum(watchKinds), name: z.string(), reason: z.string() })),
  connection: z.object({ name: z.string(), hostPort: z.string() }).nullable(),
  workloads: z.array(workloadSchema),
  pods: z.array(podSchema),
  /** Only with --crash-logs. */
  crashLogs: z.array(crashLogSchema).optional(),
  autoscalers: z.array(autoscalerSchema),
  templates: z.array(templateSchema),
  /** The newest 50. */
  events: z.array(kubernetesEventSchema),
  controllers: z.array(controllerSchema),
  /** Of the watches that cover this deployment's namespace. */
  coverage: z.preprocess(
    (recorded) => ({ ...laterKinds, ...Object(recorded) }),
    z.record(z.enum(watchKinds), coverageSchema),
  ),
});
export type KubernetesFacts = z.infer<typeof kubernetesFactsSchema>;
