import { createHash } from 'node:crypto';
import { type KubeObject, ownedBy } from '../servers/kube';
import type { AppOptions, Behaviour } from './types';

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations?: Record<string, string> };
  spec: { containers: { name: string; env?: object[]; [field: string]: unknown }[] };
}

export const temporalApi = 'temporal.io/v1alpha1';

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

export function clean(text: string): string {
  return text.replace(/[^A-Za-z0-9-]+/g, '-').toLowerCase();
}

export function temporalName({ namespace, name }: AppOptions): string {
  return `${namespace}/${name}`;
}

export function temporalNamespace(app: AppOptions): string {
  return app.temporalNamespace ?? 'default';
}

export function queuesOf(app: AppOptions, behaviour: Behaviour = {}): string[] {
  return behaviour.queues ?? app.queues ?? [app.name];
}

export function versionLabels(app: AppOptions, buildId: string): Record<string, string> {
  return { 'temporal.io/deployment-name': clean(app.name), 'temporal.io/build-id': buildId };
}

function envList(values: Record<string, unknown>): object[] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ name, value: String(value) }));
}

export function podTemplate(app: AppOptions, tag: string, behaviour: Behaviour): PodTemplate {
  const worker = {
    name: 'worker',
    image: `registry.example/${behaviour.unpullable ? 'unpullable' : app.namespace}/${app.name}:${tag}`,
    args: behaviour.args,
    env: envList({
      LAB_QUEUES: queuesOf(app, behaviour).join(','),
      LAB_ACTIVITY_SLOTS: behaviour.activitySlots,
      LAB_BUG: behaviour.bug,
      LAB_CRASH: behaviour.crash,
      LAB_UNVERSIONED: behaviour.unversioned,
      LAB_BUILD_ID: behaviour.registerAs?.buildId,
      ...behaviour.env,
    }),
    envFrom: app.secret && [{ secretRef: { name: app.name } }],
    resources: { limits: { memory: behaviour.memoryLimit ?? '512Mi' } },
    ...behaviour.container,
  };
  return {
    metadata: { labels: { 'app.kubernetes.io/name': app.name }, annotations: behaviour.annotations },
    spec: { containers: [...(behaviour.sidecars ?? []), worker] },
  };
}

/** The controller's form and alphabet, though not its hash. */
export function buildIdOf(tag: string, template: PodTemplate, suffix?: string): string {
  const hash = [...sha256(JSON.stringify(template)).slice(0, 4)].map((hex) => '456789bcdf'[Number(`0x${hex}`) % 10]);
  return `${tag.slice(0, 58)}-${suffix ?? hash.join('')}`;
}

export function connectionManifest(app: AppOptions, hostPort: string): KubeObject {
  return {
    apiVersion: temporalApi,
    kind: app.clusterConnection ? 'ClusterConnection' : app.legacy ? 'TemporalConnection' : 'Connection',
    metadata: { namespace: app.clusterConnection ? undefined : app.namespace, name: `${app.name}-temporal` },
    spec: { hostPort, ...app.connection },
  };
}

/**
 * A step is a percentage, alone or with its pause. The pause is otherwise an hour: only a test takes the next step, so
 * a pause that ended first would be a hidden deadline, and the rollout would stall.
 */
export function progressive(...steps: (number | [number, string])[]): NonNullable<AppOptions['rollout']> {
  return {
    strategy: 'Progressive',
    steps: steps.map((step) => {
      const [rampPercentage, pauseDuration] = typeof step === 'number' ? [step, '1h0m0s'] : step;
      return { rampPercentage, pauseDuration };
    }),
  };
}

export function rolloutOf(app: AppOptions): NonNullable<AppOptions['rollout']> {
  return app.rollout ?? progressive(10, 50);
}

export function workerDeploymentManifest(app: AppOptions, template: PodTemplate): KubeObject {
  const { namespace, name, annotations, owner } = app;
  const labels = owner ? { team: owner } : undefined;
  const connection = { name: `${name}-temporal` };
  const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', ...connection };
  return {
    apiVersion: temporalApi,
    kind: app.legacy ? 'TemporalWorkerDeployment' : 'WorkerDeployment',
    metadata: {
      namespace,
      name,
      labels,
      annotations,
      finalizers: app.legacy ? undefined : ['temporal.io/delete-protection'],
    },
    spec: {
      replicas: app.replicas ?? (app.keda ? undefined : 1),
      minReadySeconds: 0,
      progressDeadlineSeconds: 600,
      rollout: { ...rolloutOf(app), gate: app.gate },
      sunset: { scaledownDelay: '1h', deleteDelay: '24h', ...app.sunset },
      workerOptions: {
        connectionRef: app.clusterConnection ? { objectRef } : connection,
        temporalNamespace: temporalNamespace(app),
      },
      template,
    },
  };
}

function childName(name: string, buildId: string): string {
  const joined = `${name}-${buildId}`;
  if (joined.length <= 47) return clean(joined);
  return clean(`${name.slice(0, 10)}-${buildId.slice(0, 10)}-${sha256(joined).slice(0, 10)}`);
}

export function childDeployment(
  app: AppOptions,
  owner: KubeObject,
  buildId: string,
  template: PodTemplate,
  address: string,
): KubeObject {
  const labels = versionLabels(app, buildId);
  const injected = envList({
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: temporalNamespace(app),
    TEMPORAL_DEPLOYMENT_NAME: temporalName(app),
    TEMPORAL_WORKER_BUILD_ID: buildId,
  });
  const { annotations } = template.metadata;
  const hashes = {
    'temporal.io/connection-spec-hash': sha256(address),
    'temporal.io/pod-template-spec-hash': sha256(JSON.stringify(template)),
  };
  const containers = template.spec.containers.map((each) => ({ ...each, env: [...(each.env ?? []), ...injected] }));
  const name = childName(app.name, buildId);
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: app.namespace, name, labels, annotations, ownerReferences: ownedBy(owner) },
    spec: {
      replicas: app.replicas ?? 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels: { ...template.metadata.labels, ...labels }, annotations: { ...annotations, ...hashes } },
        spec: { containers },
      },
    },
  };
}
