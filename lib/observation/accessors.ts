import { compareText } from '../format/text';
import type { ClusterObservation } from './cluster';
import type { WatchKind } from './kinds';
import type { Condition, KubernetesEvent, WorkerDeployment } from './kubernetes';
import type { QueueRef } from './temporal';

export function conditionOf(conditions: Condition[], type: string): Condition | undefined {
  return conditions.find((condition) => condition.type === type);
}

/** A condition need have neither a message nor a reason. */
export function whyOf(condition: Condition | undefined): string {
  return condition?.message ?? condition?.reason ?? 'no reason is given';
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

export function newestFirst(events: KubernetesEvent[]): KubernetesEvent[] {
  return events.toSorted(
    (a, b) => b.lastAt - a.lastAt || compareText(a.objectName, b.objectName) || compareText(a.message, b.message),
  );
}

/** Whether a controller's watch list may hold the namespace. One that we cannot tell may hold any. */
export function mayWatch(watchNamespaces: string[] | null | undefined, namespace: string): boolean {
  return !watchNamespaces?.length || watchNamespaces.includes(namespace);
}

export function queueKey(queue: QueueRef): string {
  return `${queue.type}:${queue.name}`;
}

/** Every watch and every Temporal has given a first answer, good or bad. */
export function hasAnswered({ watches, temporal }: ClusterObservation): boolean {
  return (
    watches.length > 0 &&
    watches.every(({ coverage }) => coverage !== 'loading') &&
    temporal.every(({ problem, lastGoodAt }) => problem !== null || lastGoodAt !== null)
  );
}
