import { type Condition, condition, mergeConditions } from '../servers/conditions';
import { eventMetadata, type Kube, type KubeObject, kubeTime, ownedBy, reference } from '../servers/kube';
import type { DeploymentState } from './manager';

export interface ScaledObjectSpec {
  scaleTargetRef: object;
  minReplicaCount: number;
  maxReplicaCount: number;
  triggers: { type: string; metadata: Record<string, string> }[];
}

/** What KEDA 2.20 does for one version's ScaledObject. */
export class Scaler {
  /** Set while KEDA cannot read the trigger. */
  failure: string | undefined;
  private hpa: KubeObject | undefined;
  private hpaConditions: Condition[] = [];
  private active = false;
  /** Set while KEDA cannot take up the spec. */
  private rejection: string | undefined;
  private lastActiveTime: string | undefined;
  private readonly metrics: string[];

  constructor(
    private readonly kube: Kube,
    readonly object: KubeObject,
    private readonly spec: ScaledObjectSpec,
    private readonly deployment: KubeObject,
    private readonly log: (step: string) => void,
  ) {
    this.metrics = spec.triggers.map(({ metadata: trigger }, index) =>
      [
        `s${index}-temporal`,
        trigger.namespace,
        trigger.taskQueue,
        trigger.workerDeploymentName,
        trigger.workerDeploymentBuildId,
      ]
        .join('-')
        .replace(/[/.:%()]/g, '-'),
    );
  }

  /** Takes up a new ScaledObject. The first reading fails unless its version has registered. */
  async adopt(registered: boolean): Promise<void> {
    const { name, namespace, labels } = this.object.metadata;
    const selector = { matchLabels: { 'scaledobject.keda.sh/name': name } };
    this.hpa = await this.kube.apply({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: {
        namespace,
        name: `keda-hpa-${name}`,
        labels: { ...(labels as object), ...selector.matchLabels, 'app.kubernetes.io/managed-by': 'keda-operator' },
        ownerReferences: ownedBy(this.object),
      },
      spec: {
        scaleTargetRef: this.spec.scaleTargetRef,
        minReplicas: Math.max(1, this.spec.minReplicaCount),
        maxReplicas: this.spec.maxReplicaCount,
        metrics: this.metrics.map((metric) => ({
          type: 'External',
          external: { metric: { name: metric, selector }, target: { type: 'AverageValue', averageValue: '5' } },
        })),
      },
    });
    await this.event('Normal', 'KEDAScalersStarted', 'Started scalers watch');
    await this.event('Normal', 'ScaledObjectReady', 'ScaledObject is ready for scaling');
    if (registered) return this.ready();
    const trigger = this.spec.triggers[0]?.metadata;
    const version = `deploymentName="${trigger?.workerDeploymentName}", buildId="${trigger?.workerDeploymentBuildId}"`;
    const cause = `failed to describe worker deployment version (${version}): Worker Deployment Version not found`;
    await this.fail(`failed to get Temporal backlog count: ${cause}`);
  }

  /** The status gets a generic message. The cause is only in the Event. */
  async fail(message: string): Promise<void> {
    this.failure = message;
    await this.event('Warning', 'KEDAScalerFailed', message);
    await this.report();
    this.log('scaler-failed');
  }

  /** An error in building the trigger, such as a value that does not parse. The status has the whole message. */
  async reject(error: string): Promise<void> {
    this.failure = error;
    this.rejection = `failed to ensure HPA is correctly created for ScaledObject: ${error}`;
    await this.event('Warning', 'KEDAScalerFailed', error);
    await this.event('Warning', 'ScaledObjectCheckFailed', this.rejection);
    await this.report();
    this.log('scaler-failed');
  }

  async ready(): Promise<void> {
    this.rejection = undefined;
    this.failure = undefined;
    await this.report();
    this.log('scaler-ready');
  }

  async sleep(): Promise<void> {
    if (this.spec.minReplicaCount > 0) throw new Error('KEDA scales to zero only with keda: { minReplicaCount: 0 }');
    await this.scale(0, 'Deactivated');
    this.log('asleep');
  }

  async wake(): Promise<void> {
    this.lastActiveTime = kubeTime();
    await this.scale(1, 'Activated');
    this.log('awake');
  }

  private async scale(replicas: number, change: string): Promise<void> {
    const { spec, metadata } = await this.kube.get<DeploymentState>(this.deployment);
    await this.kube.patch(this.deployment, { spec: { replicas } });
    this.active = replicas > 0;
    await this.report();
    const what = `apps/v1.Deployment ${metadata.namespace}/${metadata.name} from ${spec.replicas} to ${replicas}`;
    await this.event('Normal', `KEDAScaleTarget${change}`, `${this.active ? 'Scaled' : change} ${what}`);
  }

  private async report(): Promise<void> {
    const { replicas } = (await this.kube.get<DeploymentState>(this.deployment)).spec;
    const scaling = this.scalingCondition(replicas);
    await this.kube.setStatus(this.object, {
      conditions: [
        this.readyCondition(),
        this.activeCondition(),
        condition('Fallback', false, 'NoFallbackFound', 'No fallbacks are active on this scaled object'),
        { type: 'Paused', status: 'False' },
        condition(
          'HPAActive',
          replicas === 0 || !this.failure,
          scaling.status === 'True' ? 'HPAActive' : scaling.reason,
        ),
      ],
      hpaName: this.hpa?.metadata.name,
      externalMetricNames: this.metrics,
      lastActiveTime: this.lastActiveTime,
      originalReplicaCount: 1,
      scaleTargetKind: 'apps/v1.Deployment',
      scaleTargetGVKR: { group: 'apps', version: 'v1', kind: 'Deployment', resource: 'deployments' },
      triggersTypes: 'temporal',
      triggersActivity: Object.fromEntries(this.metrics.map((metric) => [metric, { isActive: this.active }])),
    });
    const able = condition('AbleToScale', true, 'SucceededGetScale', "the HPA read the target's current scale");
    this.hpaConditions = mergeConditions(this.hpaConditions, [able, scaling]);
    const status = { currentReplicas: replicas, desiredReplicas: replicas, conditions: this.hpaConditions };
    if (this.hpa) await this.kube.setStatus(this.hpa, status);
  }

  private readyCondition(): Condition {
    if (this.rejection) return condition('Ready', false, 'ScaledObjectCheckFailed', this.rejection);
    return this.failure
      ? condition('Ready', false, 'TriggerError', 'Triggers defined in ScaledObject are not working correctly')
      : condition('Ready', true, 'ScaledObjectReady', 'ScaledObject is defined correctly and is ready for scaling');
  }

  private activeCondition(): Condition {
    if (this.rejection)
      return { ...condition('Active', false, 'UnknownState', 'ScaledObject check failed'), status: 'Unknown' };
    return this.active
      ? condition('Active', true, 'ScalerActive', 'Scaling is performed because triggers are active')
      : condition('Active', false, 'ScalerNotActive', 'Scaling is not performed because triggers are not active');
  }

  private scalingCondition(replicas: number): Condition {
    const type = 'ScalingActive';
    if (replicas === 0) return condition(type, false, 'ScalingDisabled', 'scaling is disabled at zero replicas');
    if (!this.failure) return condition(type, true, 'ValidMetricFound', 'the HPA calculated a replica count');
    return condition(type, false, 'FailedGetExternalMetric', `unable to get external metric ${this.metrics[0]}`);
  }

  /** KEDA records through events.k8s.io: `eventTime` is set, `lastTimestamp` and `count` are not. */
  private async event(type: string, reason: string, note: string): Promise<void> {
    await this.kube.apply({
      apiVersion: 'events.k8s.io/v1',
      kind: 'Event',
      metadata: eventMetadata(this.object),
      regarding: reference(this.object),
      eventTime: new Date().toISOString().replace('Z', '000Z'),
      reportingController: 'keda-operator',
      reportingInstance: 'keda-operator-lab',
      action: reason,
      type,
      reason,
      note,
    });
  }
}
