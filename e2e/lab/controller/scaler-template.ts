import { type Condition, condition, mergeConditions } from '../servers/conditions';
import { type KubeObject, kubeTime, ownedBy } from '../servers/kube';
import { controllerName } from './manager';
import { clean, queuesOf, sha256, temporalApi, temporalName, temporalNamespace, versionLabels } from './manifests';
import { type ScaledObjectSpec, Scaler } from './scaler';
import type { AppOptions, LabContext } from './types';

const kind = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject' };

/** Without a build ID, the template: its empty strings ask the controller to fill them in. */
function scalerSpec(app: AppOptions, endpoint: string, scaleTargetRef: object, buildId?: string): ScaledObjectSpec {
  const limits = { minReplicaCount: 1, maxReplicaCount: 3, pollingInterval: 15, cooldownPeriod: 120 };
  const triggers = queuesOf(app).map((taskQueue) => ({
    type: 'temporal',
    metadata: {
      endpoint,
      taskQueue,
      targetQueueSize: '5',
      namespace: buildId ? temporalNamespace(app) : '',
      workerDeploymentName: buildId ? temporalName(app) : '',
      workerDeploymentBuildId: buildId ?? '',
    },
  }));
  return { scaleTargetRef, ...limits, ...(typeof app.keda === 'object' && app.keda), triggers };
}

export function scalerTemplateManifest(app: AppOptions, endpoint: string): KubeObject {
  return {
    apiVersion: temporalApi,
    kind: 'WorkerResourceTemplate',
    metadata: { namespace: app.namespace, name: `${app.name}-scaler` },
    spec: { workerDeploymentRef: { name: app.name }, template: { ...kind, spec: scalerSpec(app, endpoint, {}) } },
  };
}

/** A WorkerResourceTemplate, and the ScaledObject rendered from it for each version. */
export class ScalerTemplate {
  readonly scalers = new Map<string, Scaler>();
  private readonly applied = new Map<string, object>();
  private resource: KubeObject | undefined;
  private conditions: Condition[] = [];

  constructor(
    private readonly context: LabContext,
    private readonly app: AppOptions,
    private readonly log: (step: string, buildId: string) => void,
  ) {}

  async render(owner: KubeObject, buildId: string, deployment: KubeObject, registered: boolean): Promise<void> {
    const { app, context } = this;
    const { namespace } = app;
    const manifest = scalerTemplateManifest(app, context.temporal.address);
    manifest.metadata.ownerReferences = ownedBy(owner);
    this.resource ??= await context.kube.apply(manifest);
    const parts = [app.name, manifest.metadata.name, buildId];
    const name = `${clean(parts.join('-')).slice(0, 38).replace(/-+$/, '')}-${sha256(parts.join('')).slice(0, 8)}`;
    const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: deployment.metadata.name };
    const spec = scalerSpec(app, context.temporal.address, target, buildId);
    const metadata = { namespace, name, labels: versionLabels(app, buildId), ownerReferences: ownedBy(this.resource) };
    const object = await context.kube.apply({ ...kind, metadata, spec }, controllerName);
    const scaler = new Scaler(context.kube, object, spec, deployment, (step) => this.log(step, buildId));
    this.scalers.set(buildId, scaler);
    this.applied.set(buildId, {
      buildID: buildId,
      resourceName: name,
      lastAppliedGeneration: this.resource.metadata.generation,
      lastAppliedHash: sha256(JSON.stringify(spec)).slice(0, 16),
      lastTransitionTime: kubeTime(),
    });
    await this.report();
    await scaler.adopt(registered);
  }

  async remove(buildId: string): Promise<void> {
    const scaler = this.scalers.get(buildId);
    if (!scaler) return;
    this.scalers.delete(buildId);
    this.applied.delete(buildId);
    await this.context.kube.delete(scaler.object);
    this.log('scaler-deleted', buildId);
    await this.report();
  }

  private async report(): Promise<void> {
    if (!this.resource) return;
    const ready = condition('Ready', true, 'AllVersionsApplied', '');
    this.conditions = mergeConditions(this.conditions, [
      { ...ready, observedGeneration: this.resource.metadata.generation },
    ]);
    await this.context.kube.setStatus(this.resource, {
      versions: [...this.applied.values()],
      conditions: this.conditions,
    });
  }
}
