import { HOUR, SECOND } from '../format/time';
import type {
  Autoscaler,
  Condition,
  Container,
  Controller,
  GateRun,
  Pod,
  QueueRef,
  WorkerDeployment,
  Workload,
} from '../observation';

export const START = Date.UTC(2026, 0, 5, 9);

/** Kubernetes cuts its times to the second. */
export function cut(at: number): number {
  return at - (at % SECOND);
}

export function bothTypes(...names: string[]): QueueRef[] {
  return names.flatMap((name) => (['workflow', 'activity'] as const).map((type) => ({ name, type })));
}

export function condition(type: string, status: boolean | null, reason?: string, message?: string): Condition {
  return { type, status, reason: reason ?? null, message: message ?? null, changedAt: null };
}

export function newResource(now: number): WorkerDeployment {
  return {
    uid: `uid-${now}`,
    createdAt: cut(now),
    deletingAt: null,
    finalizers: ['temporal.io/delete-protection'],
    generation: 1,
    observedGeneration: 1,
    replicas: null,
    connectionName: 'temporal',
    temporalNamespace: 'default',
    strategy: 'Progressive',
    steps: [10, 50].map((percentage) => ({ percentage, pauseMs: 30 * SECOND })),
    gateWorkflowType: null,
    scaledownDelayMs: HOUR,
    deleteDelayMs: 0,
    target: null,
    current: null,
    deprecated: [],
    conditions: [],
  };
}

export function newController(): Controller {
  return { namespace: 'system', name: 'twc-manager', release: 'twc', version: '1.12.0', namespaceUid: 'u1', ready: 2 };
}

export function newWorkload(buildId: string, now: number): Workload {
  const resources = [{ name: 'limits.memory', value: '256Mi' }];
  return {
    name: `orders-${buildId}`,
    buildId,
    createdAt: cut(now),
    wanted: 0,
    ready: 0,
    scaledBy: null,
    conditions: [],
    containers: [{ name: 'worker', image: `shop/orders:${buildId}`, resources, env: [], args: [] }],
    annotations: [],
  };
}

export function newContainer(name: string, image: string): Container {
  const idle = { startedAt: null, waiting: null, exit: null, previousExit: null };
  return { name, init: false, image, imageId: null, restarts: 0, ...idle };
}

/** The sidecar comes first, as an injected one does. */
export function newPod(name: string, workload: Workload, now: number): Pod {
  return {
    name,
    hostname: name,
    buildId: workload.buildId,
    createdAt: cut(now),
    terminating: false,
    phase: 'Pending',
    reason: null,
    node: 'node-1',
    conditions: [],
    containers: [newContainer('proxy', 'mesh/proxy:1'), newContainer('worker', workload.containers[0]?.image ?? '')],
  };
}

export function newScaler(buildId: string, taskQueue: string, now: number): Autoscaler {
  return {
    kind: 'ScaledObject',
    name: `scaler-${buildId}`,
    buildId,
    createdAt: cut(now),
    ownedBy: null,
    min: 0,
    max: 3,
    pollingIntervalMs: 15 * SECOND,
    paused: false,
    pausedReplicas: null,
    conditions: [condition('Ready', true, 'ScaledObjectReady')],
    triggers: [{ taskQueue, queueTypes: [], buildId }],
  };
}

export function newGateRun(workflowId: string, taskQueue: string, now: number): GateRun {
  const open = { closedAt: null, timesOutAt: now + HOUR, failure: null, obstacle: null };
  return {
    workflowId,
    runId: `run-${now}`,
    workflowType: 'Smoke',
    taskQueue,
    status: 'Running',
    startedAt: now,
    ...open,
  };
}
