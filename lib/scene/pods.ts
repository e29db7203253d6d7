import { compareText } from '../format/text';
import type { Container, Pod, Workload } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { PodMemory } from './memory';

export interface PodState extends Pod {
  workerStartedAt: number | null;
  ready: boolean;
  /** Containers in a crash loop, or with repeated non-zero exits, that have not recovered since. */
  crashing: Container[];
  /** Containers held back by an image or configuration error. */
  blocked: Container[];
  failing: boolean;
}

const blockingReason = /Image|Create\w*Error|RunContainerError|RegistryUnavailable/;

export function hasEnded(pod: Pod): boolean {
  return pod.phase === 'Failed' || pod.phase === 'Succeeded';
}

/** The template's first container, whose image names the build. Injected sidecars may precede it in the pod. */
function workerOf(pod: Pod, workloads: Workload[]): Container | undefined {
  const names = workloads.filter(({ buildId }) => buildId === pod.buildId).map(({ containers }) => containers[0]?.name);
  return pod.containers.find(({ name }) => names.includes(name)) ?? pod.containers.find((each) => !each.init);
}

function recentExits(pod: Pod, known: PodMemory['exits'], now: number): PodMemory['exits'] {
  // A container that is told to stop often exits non-zero.
  const seen = (pod.terminating ? [] : pod.containers).flatMap(({ name, exit, previousExit }) =>
    [previousExit, exit].flatMap((each) => (each && each.code !== 0 ? [{ container: name, at: each.finishedAt }] : [])),
  );
  const distinct = new Map([...known, ...seen].map((exit) => [`${exit.container}@${exit.at}`, exit]));
  return [...distinct.values()].filter((exit) => now - exit.at < thresholds.repeatedExitsMs);
}

function remember(pod: Pod, worker: Container | undefined, known: PodMemory | undefined, now: number): PodMemory {
  const startedAt = hasEnded(pod) ? null : (worker?.startedAt ?? null);
  const wasReplaced = known?.startedAt != null && known.startedAt !== startedAt;
  const stoppedAt = (worker?.exit ?? worker?.previousExit)?.finishedAt;
  let stop = known?.stop ?? null;
  if (stoppedAt !== undefined && stoppedAt !== stop?.at) stop = { at: stoppedAt, seenAt: now };
  else if (wasReplaced) stop = { at: stoppedAt ?? startedAt ?? now, seenAt: now };
  const { name, hostname, buildId } = pod;
  return { name, hostname, buildId, startedAt, stop, goneAt: null, exits: recentExits(pod, known?.exits ?? [], now) };
}

function markGone(pod: PodMemory, now: number): PodMemory {
  if (pod.goneAt !== null) return pod;
  const stop = pod.startedAt === null ? pod.stop : { at: now, seenAt: now };
  return { ...pod, startedAt: null, stop, goneAt: now, exits: [] };
}

/** Follows each pod's worker container, and keeps gone pods for as long as Temporal may list their pollers. */
export function trackPods(
  pods: Pod[],
  workloads: Workload[],
  known: PodMemory[],
  seesAll: boolean,
  now: number,
): PodMemory[] {
  const unmatched = new Map(known.map((pod) => [pod.name, pod]));
  const present = pods.map((pod) => {
    const before = unmatched.get(pod.name);
    unmatched.delete(pod.name);
    return remember(pod, workerOf(pod, workloads), before, now);
  });
  const missing = [...unmatched.values()]
    .map((pod) => (seesAll ? markGone(pod, now) : pod))
    .filter((pod) => now - (pod.goneAt ?? now) < thresholds.gonePodMemoryMs);
  return [...present, ...missing].sort((a, b) => compareText(a.name, b.name));
}

/** It has run through the startup grace, or as an init container has done its work. */
export function hasRecovered({ init, exit, startedAt }: Container, graceMs: number, now: number): boolean {
  return (init && exit?.code === 0) || (startedAt !== null && now - startedAt >= graceMs);
}

export function podState(pod: Pod, memories: PodMemory[], graceMs: number, now: number): PodState {
  const memory = memories.find(({ name }) => name === pod.name);
  const isYoung = now - pod.createdAt < thresholds.repeatedExitsMs;
  const exitsOf = (container: Container): number => {
    const seen = memory?.exits.filter((exit) => exit.container === container.name).length ?? 0;
    // All restarts of a young pod are recent, also those from before we looked.
    return seen > 0 && isYoung ? Math.max(seen, container.restarts) : seen;
  };
  const active = pod.terminating || hasEnded(pod) ? [] : pod.containers;
  const crashing = active
    .filter((each) => each.waiting?.reason === 'CrashLoopBackOff' || exitsOf(each) >= 2)
    .filter((each) => !hasRecovered(each, graceMs, now));
  const blocked = active.filter((each) => blockingReason.test(each.waiting?.reason ?? ''));
  const ready = pod.conditions.some(({ type, status }) => type === 'Ready' && status === true);
  return {
    workerStartedAt: memory?.startedAt ?? null,
    ready,
    crashing,
    blocked,
    failing: crashing.length + blocked.length > 0,
    ...pod,
  };
}

/** Pods that are meant to be working. */
export function activePods(pods: PodState[]): PodState[] {
  return pods.filter((pod) => !pod.terminating && !hasEnded(pod));
}
