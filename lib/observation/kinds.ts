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

export const queueTypes = ['workflow', 'activity', 'nexus'] as const;
export type QueueType = (typeof queueTypes)[number];

export const gateStatuses = ['Running', 'Completed', 'Failed', 'Canceled', 'Terminated', 'TimedOut'] as const;
export type GateStatus = (typeof gateStatuses)[number];

export const authModes = ['plaintext', 'tls', 'mtls', 'api-key'] as const;

export const credentialOrigins = ['connection', 'settings', 'environment'] as const;

export const routes = ['direct', 'mapped', 'tunnel'] as const;

/** What an open run waits on. */
export const waitKinds = [
  'failing-workflow-task',
  'failing-activity',
  'workflow-task',
  'scheduled-activity',
  'running-activity',
  'child',
  'nexus-operation',
  'timer-or-signal',
] as const;

/** The areas of a pod template that a Deployment's `parts` hold. */
export const hashedAreas = ['mounts', 'probes', 'volumes', 'labels', 'settings'] as const;
export const templateAreas = ['image', 'resources', 'env', 'args', 'annotations', ...hashedAreas] as const;
export type TemplateArea = (typeof templateAreas)[number];
