import { SECOND } from '../format/time';
import type { Autoscaler, Container, GateRun, Pod, QueueRef, Workload } from '../observation';
import { gateWorkflowId } from '../scene/gates';
import { condition, cut, newGateRun, newPod, newScaler, newWorkload } from './objects';
import type { World } from './world';

export interface WorkerOptions {
  queues: QueueRef[];
  pollEveryMs: number;
  /** Replaces the SDK's `pid@host`. */
  identity?: string;
  /** Replaces the injected names. */
  pollsAs?: { deploymentName: string | null; buildId: string | null };
  heartbeats?: boolean;
  /** Every activity slot is in use, so it does not poll for activities. */
  saturated?: boolean;
  frozen?: boolean;
  /** The one that polls, if it is not named `worker`. */
  container?: string;
  frozenPods?: string[];
  /** Its polls for activities miss the root partition. */
  offRoot?: boolean;
  /** Names a further activity queue for each run of the worker. */
  ownQueue?(pod: string, restarts: number): string;
  /** It runs in another cluster, whatever our pods do. */
  elsewhere?: boolean;
}

/** One build's Kubernetes objects, and the workers in its pods. */
export class Build {
  workload: Workload | null;
  pods: Pod[] = [];
  scaler: Autoscaler | null = null;
  /** Pods on a lost node, which neither report nor poll. */
  readonly lost = new Set<Pod>();
  private podCount = 0;
  private readonly polledAt = new Map<string, number>();

  constructor(
    private readonly world: World,
    readonly id: string,
    readonly worker: WorkerOptions,
  ) {
    this.workload = newWorkload(id, world.now);
  }

  get pod(): Pod {
    const [pod] = this.pods;
    if (!pod) throw new Error(`${this.id} has no pod`);
    return pod;
  }

  container(name = 'worker', pod = this.pod): Container {
    const container = pod.containers.find((each) => each.name === name);
    if (!container) throw new Error(`${pod.name} has no container ${name}`);
    return container;
  }

  /** New pods are Pending until `start`. */
  scale(wanted: number, scaledBy = 'kubectl'): this {
    if (!this.workload) return this;
    Object.assign(this.workload, { wanted, scaledBy });
    this.pods = this.pods.slice(0, wanted);
    while (this.pods.length < wanted) this.addPod();
    return this;
  }

  addPod(): this {
    if (this.workload)
      this.pods.push(newPod(`${this.workload.name}-${++this.podCount}`, this.workload, this.world.now));
    return this;
  }

  /** Starts, or restarts, every container that does not run. */
  start(): this {
    for (const pod of this.pods.filter(({ phase }) => phase !== 'Failed')) {
      pod.phase = 'Running';
      for (const each of pod.containers.filter(({ startedAt, init }) => startedAt === null && !init)) {
        const previousExit = each.exit ?? each.previousExit;
        const restarts = each.restarts + (previousExit ? 1 : 0);
        Object.assign(each, { startedAt: cut(this.world.now), waiting: null, exit: null, previousExit, restarts });
        if (each.name === 'worker') this.polledAt.delete(pod.name);
      }
    }
    return this;
  }

  exit(code = 1, reason = 'Error', container = this.container()): this {
    const exit = { code, reason, startedAt: container.startedAt ?? undefined, finishedAt: cut(this.world.now) };
    Object.assign(container, { startedAt: null, exit });
    return this;
  }

  /** Holds a container back, for a reason such as `ImagePullBackOff`. */
  wait(reason: string, message: string | null = null, container = this.container()): this {
    const previousExit = container.exit ?? container.previousExit;
    Object.assign(container, { startedAt: null, exit: null, previousExit, waiting: { reason, message } });
    return this;
  }

  crashLoop(code = 1, reason = 'Error', container = this.container()): this {
    container.restarts += 2;
    return this.exit(code, reason, container).wait('CrashLoopBackOff', null, container);
  }

  set(options: Partial<WorkerOptions>): this {
    Object.assign(this.worker, options);
    return this;
  }

  autoscale(change: Partial<Autoscaler> = {}): this {
    this.scaler = { ...(this.scaler ?? newScaler(this.id, this.queueName, this.world.now)), ...change };
    return this;
  }

  /** KEDA's condition is generic, and the error is only in an Event. Null mends it. */
  scalerError(message: string | null): this {
    if (message === null) return this.autoscale({ conditions: [condition('Ready', true, 'ScaledObjectReady')] });
    this.autoscale({ conditions: [condition('Ready', false, 'TriggerError', 'Triggers are not working correctly')] });
    return this.warn('ScaledObject', `scaler-${this.id}`, 'KEDAScalerFailed', message);
  }

  warn(objectKind: string, objectName: string, reason: string, message: string): this {
    const { events, now } = this.world;
    events.push({ objectKind, objectName, buildId: this.id, warning: true, reason, message, count: 1, lastAt: now });
    return this;
  }

  enqueue(count: number, queue: Partial<QueueRef> = {}, dispatchRate = 0): this {
    const where: QueueRef = { name: this.queueName, type: 'workflow', ...queue };
    this.world.temporal.waiting.push({ buildId: this.id, queue: where, count, sinceAt: this.world.now, dispatchRate });
    return this;
  }

  /** Starts its gate, or changes the run. */
  gate(change: Partial<GateRun> = {}): this {
    const { temporal, resource, ref, now } = this.world;
    const id = gateWorkflowId(ref, this.id, this.queueName);
    const run = { ...(temporal.gates.get(id) ?? newGateRun(id, this.queueName, now)), ...change };
    temporal.gates.set(id, run.status === 'Running' ? run : { ...run, closedAt: now, obstacle: null });
    resource.gateWorkflowType = 'Smoke';
    return this;
  }

  deleteDeployment(): this {
    Object.assign(this, { workload: null, pods: [], scaler: null });
    return this;
  }

  /** Lets the kubelet report readiness, and the workers poll. */
  tick(reachesTemporal: boolean): void {
    const { now } = this.world;
    const isReady = (pod: Pod): boolean =>
      !this.lost.has(pod) &&
      pod.containers.every(({ init, startedAt, ready = true }) => init || (startedAt !== null && ready));
    for (const pod of this.pods.filter(({ phase }) => phase === 'Running')) {
      if (pod.conditions[0]?.status === isReady(pod)) continue;
      pod.conditions = [{ ...condition('Ready', isReady(pod)), changedAt: cut(now) }];
    }
    if (this.workload) this.workload.ready = this.pods.filter(isReady).length;
    if (!reachesTemporal) this.polledAt.clear();
    if (!reachesTemporal || this.worker.frozen) return;
    const running = this.pods.filter(
      (pod) =>
        !this.lost.has(pod) &&
        this.container(this.worker.container, pod).startedAt !== null &&
        !this.worker.frozenPods?.includes(pod.name),
    );
    for (const host of this.worker.elsewhere ? ['far-away'] : running.map(({ name }) => name)) {
      if (now - (this.polledAt.get(host) ?? 0) >= this.worker.pollEveryMs - SECOND) this.pollFrom(host);
    }
  }

  private get queueName(): string {
    return this.worker.queues[0]?.name ?? 'orders';
  }

  private pollFrom(host: string): void {
    const { temporal, now } = this.world;
    const { queues, saturated, heartbeats, identity = `1@${host}` } = this.worker;
    const names = { identity, deploymentName: temporal.deploymentName, buildId: this.id, ...this.worker.pollsAs };
    const polls = saturated || !queues.some(({ type }) => type === 'activity') ? 0 : 2;
    const slots = [{ type: 'activity' as const, used: saturated ? 4 : 0, free: saturated ? 0 : 4, polls }];
    this.polledAt.set(host, now);
    const pod = this.pods.find(({ name }) => name === host);
    const own = pod && this.worker.ownQueue?.(host, this.container('worker', pod).restarts);
    for (const queue of own ? [...queues, { name: own, type: 'activity' as const }] : queues) {
      if (queue.type !== 'activity') temporal.poll(queue, names);
      else if (!saturated) temporal.poll(queue, { ...names, offRoot: this.worker.offRoot });
      const heartbeat = { ...names, host, taskQueue: queue.name, sdk: 'typescript 1.28', beatAt: now, slots };
      if (heartbeats) temporal.heartbeats.set(`${host} ${queue.name}`, heartbeat);
    }
  }
}
