import { SECOND } from '../format/time';
import type { Container, ContainerExit, KubernetesEvent, Pod, Workload } from '../observation';
import { thresholds } from '../settings/thresholds';
import { nodeLostAt } from './lost-node';
import type { PodMemory } from './memory';
import type { JudgedPoller } from './pollers';
import { type ProbeFailure, probeFailures } from './probes';
import type { Context } from './scene';

export interface PodState extends Pod {
  /** Its worker container, or all that may be it. */
  workers: Container[];
  workerStartedAt: number | null;
  /** One of several that may be the worker has stopped, so a poll from before this proves nothing. */
  unsureBefore: number | null;
  ready: boolean;
  /** Containers in a crash loop, or with repeated non-zero exits, that have not recovered since. */
  crashing: Container[];
  /** A worker that exited a few times without a poll between, and now polls. */
  falseStarts: { container: Container; exits: number } | null;
  /** Containers held back by an image or configuration error. */
  blocked: Container[];
  probes: ProbeFailure[];
  /** Since when its node is not ready. Its containers' states are then only the last known. */
  nodeLostAt: number | null;
  /** Its worker crashes or cannot start. A sidecar's trouble beside a worker that has started is not this. */
  failing: boolean;
}

const blockingReason = /Image|Create\w*Error|RunContainerError|RegistryUnavailable/;

export function hasEnded(pod: Pod): boolean {
  return pod.phase === 'Failed' || pod.phase === 'Succeeded';
}

export function lastExit({ exit, previousExit }: Container): ContainerExit | null {
  return exit ?? previousExit;
}

export function hasRun(container: Container): boolean {
  return container.startedAt !== null || lastExit(container) !== null;
}

/** None once it has ended: they then explain nothing, and a node under pressure leaves such pods by the thousand. */
export function eventsOf(pod: Pod, events: KubernetesEvent[]): KubernetesEvent[] {
  if (hasEnded(pod)) return [];
  return events.filter(({ objectKind, objectName }) => objectKind === 'Pod' && objectName === pod.name);
}

/** The Deployments of one build's worker groups share their labels, so only the pod's name tells among those. */
export function workloadOf(pod: Pod, workloads: Workload[]): Workload | undefined {
  const own = workloads.filter(({ buildId }) => buildId === pod.buildId).sort((a, b) => b.name.length - a.name.length);
  return own.find(({ name }) => pod.name.startsWith(`${name}-`)) ?? own[0];
}

/** It has run through the startup grace, or as an init container has done its work. */
export function hasRecovered({ init, sidecar, exit, startedAt }: Container, graceMs: number, now: number): boolean {
  return (init && !sidecar && exit?.code === 0) || (startedAt !== null && now - startedAt >= graceMs);
}

function countExits(pod: Pod, container: Container, exits: PodMemory['exits'], now: number): number {
  const seen = exits.filter((exit) => exit.container === container.name).length;
  // All restarts of a young pod are recent, also those from before we looked.
  return seen > 0 && now - pod.createdAt < thresholds.repeatedExitsMs ? Math.max(seen, container.restarts) : seen;
}

/** Only the present run has polled. A worker that polls and then exits is in a loop, however well it looks now. */
function pollsAtLast(container: Container, exits: PodMemory['exits']): boolean {
  const polled = exits.filter((exit) => exit.container === container.name && exit.polled);
  const { startedAt, previousExit } = container;
  const isOnly = polled.length === 1 && polled[0]?.at === previousExit?.finishedAt;
  return startedAt !== null && isOnly && previousExit?.reason !== 'OOMKilled';
}

function isFailing(workers: Container[], troubled: Container[]): boolean {
  const holdsWorkerBack = ({ init, sidecar }: Container): boolean => init && (!sidecar || !workers.some(hasRun));
  return (workers.length > 0 && workers.every((each) => troubled.includes(each))) || troubled.some(holdsWorkerBack);
}

export function podState(pod: Pod, memories: PodMemory[], newestFirst: KubernetesEvent[], context: Context): PodState {
  const { settings, now } = context;
  const memory = memories.find(({ name }) => name === pod.name);
  const { exits = [], kills = [] } = memory ?? {};
  const events = eventsOf(pod, newestFirst);
  const workers = pod.containers.filter(({ name }) => memory?.workers?.includes(name));
  const lostAt = nodeLostAt(pod, events);
  const isActive = !pod.terminating && !hasEnded(pod) && lostAt === null;
  const active = isActive ? pod.containers : [];
  const exitsOf = (each: Container): number =>
    kills.some(({ container }) => container === each.name) ? 0 : countExits(pod, each, exits, now);
  const exiting = active
    .filter((each) => each.waiting?.reason === 'CrashLoopBackOff' || exitsOf(each) >= 2)
    .filter((each) => !hasRecovered(each, settings.startupGraceMs, now));
  const started = exiting.find((each) => exitsOf(each) <= thresholds.falseStarts && pollsAtLast(each, exits));
  const crashing = exiting.filter((each) => each !== started);
  const blocked = active.filter((each) => blockingReason.test(each.waiting?.reason ?? ''));
  const stops = workers.length > 1 ? workers.flatMap((each) => lastExit(each)?.finishedAt ?? []) : [];
  return {
    workers,
    workerStartedAt: memory?.startedAt ?? null,
    // Kubernetes cuts times to the second.
    unsureBefore: stops.length > 0 ? Math.max(...stops) + SECOND : null,
    ready: pod.conditions.some(({ type, status }) => type === 'Ready' && status === true),
    crashing,
    falseStarts: started ? { container: started, exits: exitsOf(started) } : null,
    blocked,
    probes: isActive ? probeFailures(pod, kills, events, context) : [],
    nodeLostAt: lostAt,
    failing: isFailing(workers, [...crashing, ...blocked]),
    ...pod,
  };
}

/** Pods that are meant to be working. */
export function activePods(pods: PodState[]): PodState[] {
  return pods.filter((pod) => !pod.terminating && !hasEnded(pod));
}

/** Whether every live poller may be of a container that has stopped. One that names no pod may be of any. */
export function mayBeGhosts(pollers: JudgedPoller[], pods: PodState[]): boolean {
  if (pods.every(({ unsureBefore }) => unsureBefore === null)) return false;
  return pollers.every(({ state, pod, lastPollAt }) => {
    const hosts = pod === null ? activePods(pods) : pods.filter(({ name }) => name === pod);
    return state !== 'live' || (hosts.length > 0 && hosts.every((host) => lastPollAt < (host.unsureBefore ?? 0)));
  });
}
