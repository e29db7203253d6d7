import { setTimeout as sleep } from 'node:timers/promises';
import type { PodTemplate } from '../../lab/controller/manifests';
import { condition } from '../../lab/servers/conditions';
import { collectionPath, type Kube, type KubeObject, kubeTime } from '../../lab/servers/kube';

export type WorkerState = 'running' | 'exited' | 'restarted' | 'crash-looping';

/** As in the lab: the kubelet restarts a container once at once, and the worker dies again as it starts. */
const RESTART_AFTER_MS = 300;
const CRASH_AFTER_MS = 700;

/** Cheaper for the API server than an apply. */
export function create(kube: Kube, object: KubeObject): Promise<KubeObject> {
  return kube.request('POST', collectionPath(object), object);
}

export function createNamespace(kube: Kube, name: string): Promise<KubeObject> {
  return create(kube, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

export function templateOf(deployment: KubeObject): PodTemplate {
  return (deployment.spec as { template: PodTemplate }).template;
}

export function podManifest(namespace: string | undefined, name: string, { metadata, spec }: PodTemplate): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, namespace, name },
    spec: { ...spec, nodeName: 'node-1' },
  };
}

export function podStatus({ spec }: PodTemplate, state: WorkerState, at = Date.now()): object {
  const now = kubeTime(at);
  const running = { running: { startedAt: now } };
  const exited = { terminated: { exitCode: 1, reason: 'Error', startedAt: now, finishedAt: now } };
  const container = {
    running: { state: running, restartCount: 0 },
    exited: { state: exited, restartCount: 0 },
    restarted: { state: running, lastState: exited, restartCount: 1 },
    'crash-looping': { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: exited, restartCount: 1 },
  }[state];
  const ready = container.state === running;
  return {
    phase: 'Running',
    conditions: [condition('PodScheduled', true), condition('Ready', ready)].map((each) => ({
      ...each,
      lastTransitionTime: now,
    })),
    containerStatuses: spec.containers.map(({ name, image }) => ({ name, image, imageID: '', ready, ...container })),
  };
}

export async function reportCrashLoop(kube: Kube, pod: KubeObject, deployment: KubeObject): Promise<void> {
  const report = (state: WorkerState): Promise<unknown> =>
    kube.setStatus(pod, podStatus(templateOf(deployment), state));
  await Promise.all([report('exited'), sleep(RESTART_AFTER_MS)]);
  await Promise.all([report('restarted'), sleep(CRASH_AFTER_MS)]);
  await report('crash-looping');
}

export function availableStatus(replicas = 1, at = Date.now()): object {
  return {
    observedGeneration: 1,
    replicas,
    updatedReplicas: replicas,
    readyReplicas: replicas,
    availableReplicas: replicas,
    conditions: [{ ...condition('Available', true, 'MinimumReplicasAvailable'), lastTransitionTime: kubeTime(at) }],
  };
}

export async function createRunningPod(kube: Kube, deployment: KubeObject, name: string): Promise<KubeObject> {
  const template = templateOf(deployment);
  const pod = await create(kube, podManifest(deployment.metadata.namespace, name, template));
  return kube.setStatus(pod, podStatus(template, 'running'));
}
