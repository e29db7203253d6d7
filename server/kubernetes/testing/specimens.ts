import type { WatchKind } from '@/lib/observation';
import type { Manifest } from './fake-api';
import { CREATED as at, event, manifest, ownedBy, pod, workerDeployment, workload } from './manifests';

const condition = (type: string, status = 'False'): object => ({
  type,
  status,
  reason: 'Because',
  message: 'It is so',
  lastTransitionTime: at,
  observedGeneration: 1,
});

function resource(name: string, connectionRef: object): Manifest {
  const spec = {
    replicas: 2,
    workerOptions: { connectionRef, temporalNamespace: 'default' },
    rollout: {
      strategy: 'Progressive',
      steps: [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: '30s' })),
      gate: { workflowType: 'Gate' },
    },
    sunset: { scaledownDelay: '1h', deleteDelay: '24h' },
  };
  const status = {
    observedGeneration: 1,
    lastModifierIdentity: 'controller',
    currentVersion: { buildID: 'v1', status: 'Current', healthySince: at, workerGroups: [{ healthySince: at }] },
    targetVersion: {
      buildID: 'v2',
      status: 'Ramping',
      rampPercentage: 10,
      rampingSince: at,
      rampLastModifiedAt: at,
      testWorkflows: [{ workflowID: 'gate', runID: 'run', taskQueue: 'orders', status: 'Completed' }],
    },
    deprecatedVersions: [{ buildID: 'v0', status: 'Drained', drainedSince: at, eligibleForDeletion: true }],
    conditions: [condition('Ready'), condition('Progressing')],
  };
  const { metadata, ...rest } = workerDeployment(name, spec, status);
  return { ...rest, metadata: { ...metadata, generation: 1, finalizers: ['temporal.io/delete-protection'] } };
}

function connection(kind: string, name: string, metadata = {}): Manifest {
  const spec = {
    hostPort: 'temporal:7233',
    mutualTLSSecretRef: { name: 'tls' },
    apiKeySecretRef: { name: 'key', key: 'key' },
    tls: { serverName: 'temporal', caCertSecretRef: { name: 'ca' } },
  };
  return manifest(kind, name, { spec }, metadata);
}

const exit = { exitCode: 137, reason: 'OOMKilled', startedAt: at, finishedAt: at };
const podStatus = {
  phase: 'Running',
  reason: 'Because',
  conditions: [condition('Ready'), condition('PodScheduled')],
  containerStatuses: [
    {
      name: 'worker',
      imageID: 'worker@sha256:abc',
      restartCount: 3,
      state: { waiting: { reason: 'CrashLoopBackOff', message: 'Backing off' }, running: { startedAt: at } },
      lastState: { terminated: exit },
    },
  ],
};

export function controllerSpecimen(): Manifest {
  const labels = { 'app.kubernetes.io/instance': 'twc', 'app.kubernetes.io/version': '1.12.0' };
  const env = [{ name: 'WATCH_NAMESPACES', value: 'shop' }];
  const containers = [{ name: 'manager', image: 'twc:v1.12.0', args: ['--leader-elect'], env }];
  const fields = { spec: { template: { spec: { containers } } }, status: { readyReplicas: 1 } };
  return manifest('Deployment', 'manager', fields, { labels });
}

/** One object of each kind that a deployment has, with the fields that are read. */
export function specimens(
  name: string,
  style: 'modern' | 'legacy' | 'cluster-wide' = 'modern',
): Partial<Record<WatchKind, Manifest>> {
  const connectionRef = style === 'cluster-wide' ? { objectRef: { kind: 'ClusterConnection', name } } : { name };
  const kind = style === 'legacy' ? 'TemporalWorkerDeployment' : 'WorkerDeployment';
  const owner = { ...resource(name, connectionRef), kind };
  const container = { env: [{ name: 'KEY', value: '1' }], args: ['run'], resources: { limits: { memory: '1Gi' } } };
  const child = workload(owner, `${name}-v1`, 'v1', container, { note: 'a' });
  child.status = { readyReplicas: 1, conditions: [condition('Available'), condition('ReplicaFailure', 'True')] };
  child.metadata.managedFields = [{ manager: 'keda', time: at, fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
  const worker = pod(owner, `${name}-pod`, 'v1', podStatus);
  worker.spec = { ...(worker.spec as object), hostname: 'host', nodeName: 'node' };
  const scaleTargetRef = { kind: 'Deployment', name: child.metadata.name };
  const trigger = { taskQueue: 'orders', queueTypes: 'workflow', workerDeploymentBuildId: 'v1' };
  const scaler = manifest(
    'ScaledObject',
    name,
    {
      spec: {
        scaleTargetRef,
        minReplicaCount: 0,
        maxReplicaCount: 5,
        pollingInterval: 30,
        triggers: [{ type: 'temporal', metadata: trigger }],
      },
      status: { conditions: [condition('Ready')], externalMetricNames: ['s0-temporal-orders-v1'] },
    },
    { annotations: { 'autoscaling.keda.sh/paused-replicas': '1' } },
  );
  const hpa = {
    spec: { scaleTargetRef, minReplicas: 1, maxReplicas: 5 },
    status: { conditions: [condition('ScalingActive')] },
  };
  const template = {
    spec: { workerDeploymentRef: { name }, template: { kind: 'ScaledObject' } },
    status: { conditions: [condition('Ready')], versions: [{ buildID: 'v1', resourceName: name, applyError: 'No' }] },
  };
  const series = { count: 2, lastObservedTime: at };
  return {
    ...{
      modern: { workerDeployments: owner, connections: connection('Connection', name) },
      legacy: { legacyDeployments: owner, legacyConnections: connection('TemporalConnection', name) },
      'cluster-wide': {
        workerDeployments: owner,
        clusterConnections: connection('ClusterConnection', name, { namespace: undefined }),
      },
    }[style],
    templates: manifest('WorkerResourceTemplate', name, template),
    workloads: child,
    pods: worker,
    scaledObjects: scaler,
    hpas: manifest('HorizontalPodAutoscaler', name, hpa, ownedBy(scaler)),
    events: event(worker, 'BackOff', { message: 'Backing off', count: 2, lastTimestamp: at, eventTime: at, series }),
  };
}
