import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../host/sandbox';
import { type Condition, condition, mergeConditions } from '../servers/conditions';
import { type Kube, KubeError, kubeTime } from '../servers/kube';
import { Container, type ContainerHost } from './container';
import { type Faults, nodeName, type Pod } from './types';

export interface Node {
  kube: Kube;
  backoffMs: number;
  stopped: AbortSignal;
  faultsOf(pod: Pod): Faults;
  launch(pod: Pod, env: Record<string, string>): Child;
}

// Pods ask for 30 s, which a frozen worker would use up.
const maxGraceSeconds = 8;

export class RunningPod {
  readonly containers: Container[];
  /** Its open port-forwards. */
  readonly connections = new Set<Duplex>();
  terminating = false;
  /** Why the kubelet evicted it. */
  evictedFor: string | undefined;
  private isLost = false;
  private disruption: Condition[] = [];
  private readonly startTime = kubeTime();
  private conditions: Condition[] = [];
  private writes = Promise.resolve();

  constructor(
    readonly pod: Pod,
    private readonly node: Node,
  ) {
    const host: ContainerHost = {
      pod,
      backoffMs: node.backoffMs,
      faults: () => node.faultsOf(pod),
      launch: (env) => node.launch(pod, env),
      changed: () => this.report(),
      event: (event) => this.write(() => node.kube.event(pod, { ...event, component: 'kubelet' })),
    };
    this.containers = pod.spec.containers.map((spec) => new Container(spec, host));
  }

  get worker(): Container | undefined {
    return this.containers.find(({ isWorker }) => isWorker);
  }

  async start(): Promise<void> {
    const { name, namespace } = this.pod.metadata;
    const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name }, target: { kind: 'Node', name: nodeName } };
    this.write(() => this.node.kube.request('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, binding));
    this.report();
    await this.writes;
    if (!this.terminating) for (const container of this.containers) container.start();
  }

  async terminate(): Promise<void> {
    if (this.terminating || this.isLost) return;
    this.terminating = true;
    const grace = Math.min(this.pod.spec.terminationGracePeriodSeconds ?? 30, maxGraceSeconds);
    await Promise.all(this.containers.map((container) => container.stop(grace * 1000)));
    this.disconnect();
    this.write(() => this.node.kube.delete(this.pod, { gracePeriodSeconds: '0' }));
  }

  /** A kubelet keeps the condition that the scheduler or the Eviction API sets. */
  keepConditions({ status }: Pod): void {
    const disruption = status?.conditions?.find(({ type }) => type === 'DisruptionTarget');
    if (disruption) this.disruption = [disruption];
  }

  /** As under node pressure: no grace, and the pod stays behind in phase Failed. */
  async evict(message: string): Promise<void> {
    const { kube } = this.node;
    this.write(() => kube.event(this.pod, { type: 'Warning', reason: 'Evicted', message, component: 'kubelet' }));
    this.disruption = mergeConditions([], [condition('DisruptionTarget', true, 'TerminationByKubelet', message)]);
    this.evictedFor = message;
    await Promise.all(this.containers.map((container) => container.stop(0)));
    this.report();
    await this.writes;
  }

  /** Its kubelet says no more. The node controller turns Ready false, gives no reason, and leaves the rest as it was. */
  async loseNode(): Promise<void> {
    const { kube } = this.node;
    this.isLost = true;
    this.worker?.signal('SIGSTOP');
    const unready = { status: 'False', lastTransitionTime: kubeTime() };
    const conditions = this.conditions.map((each) => (each.type === 'Ready' ? { ...each, ...unready } : each));
    this.write(() => kube.setStatus(this.pod, { ...this.status(), conditions }));
    const event = { reason: 'NodeNotReady', message: 'Node is not ready', component: 'node-controller' };
    this.write(() => kube.event(this.pod, { type: 'Warning', ...event }));
    await this.writes;
  }

  regainNode(): void {
    this.isLost = false;
    this.worker?.signal('SIGCONT');
    this.report();
  }

  disconnect(): void {
    for (const connection of this.connections) connection.destroy();
  }

  private report(): void {
    if (this.isLost) return;
    const unready = this.containers.filter((container) => !container.ready).map(({ spec }) => spec.name);
    const why =
      unready.length > 0 ? ['ContainersNotReady', `containers with unready status: [${unready.join(' ')}]`] : [];
    this.conditions = mergeConditions(this.conditions, [
      condition('PodReadyToStartContainers', true),
      condition('Initialized', true),
      condition('Ready', unready.length === 0, ...why),
      condition('ContainersReady', unready.length === 0, ...why),
      condition('PodScheduled', true),
    ]);
    const status = this.status();
    this.write(() => this.node.kube.setStatus(this.pod, status));
  }

  private status(): object {
    const isEvicted = this.evictedFor !== undefined && !this.containers.some((container) => container.running);
    return {
      phase: this.containers.every((container) => container.everStarted) ? 'Running' : 'Pending',
      ...(isEvicted && { phase: 'Failed', reason: 'Evicted', message: this.evictedFor }),
      conditions: [...this.disruption, ...this.conditions],
      startTime: this.startTime,
      hostIP: '127.0.0.1',
      containerStatuses: this.containers.map((container) => container.status()),
    };
  }

  /** In order, and again until the API server is back. A pod that is gone or already bound needs no write. */
  private write(send: () => Promise<unknown>): void {
    this.writes = this.writes.then(async () => {
      while (!this.node.stopped.aborted) {
        try {
          await send();
          return;
        } catch (error) {
          if (error instanceof KubeError && error.status < 500) {
            if (![403, 404, 409].includes(error.status)) console.error(`lab kubelet: ${error.message}`);
            return;
          }
          await sleep(500);
        }
      }
    });
  }
}
