import { compareText } from '../format/text';
import { type Container, newestFirst, type Pod, type Poller } from '../observation';
import { thresholds } from '../settings/thresholds';
import { evictionOf } from './evictions';
import type { ContainerMemory, PodMemory } from './memory';
import { eventsOf, hasEnded, lastExit, workloadOf } from './pods';
import { identityNames, isOfVersion, lastPollOf, predatesStop } from './pollers';
import { probeKillOf } from './probes';
import type { Context } from './scene';
import { workerSpecs } from './worker-container';

/** The context before this assessment's lessons about containers. */
type Seen = Pick<Context, 'ref' | 'kubernetes' | 'temporal' | 'settings' | 'clockLagMs' | 'containers' | 'now'>;

/** Injected sidecars are not in the template. */
function workersOf({ kubernetes, ref, containers }: Seen, pod: Pod, known: PodMemory | undefined): Container[] {
  const workload = workloadOf(pod, kubernetes.workloads);
  const names = workload ? workerSpecs(workload, ref.name, containers).map(({ name }) => name) : known?.workers;
  const workers = pod.containers.filter(({ name }) => names?.includes(name));
  return workers.length > 0 ? workers : pod.containers.filter(({ init }) => !init).slice(0, 1);
}

/**
 * The pod's pollers, each with when it was read. One that names no host counts only if the build has no other pod. One
 * that names another host may be of the same build in another cluster.
 */
function pollersOf({ kubernetes, temporal, ref }: Seen, pod: Pod): (Poller & { readAt: number })[] {
  const others = kubernetes.pods.filter((each) => each !== pod && each.buildId === pod.buildId && !hasEnded(each));
  const isOwn = ({ identity }: Poller): boolean =>
    identityNames(identity, pod)
      ? !others.some((each) => identityNames(identity, each))
      : others.length === 0 && (pod.hostname === null || !identity.includes('@'));
  return (temporal?.queues ?? []).flatMap(({ pollers, readAt }) =>
    pollers
      .filter((poller) => isOfVersion(poller, ref, pod.buildId) && isOwn(poller))
      .map((poller) => ({ readAt, ...poller })),
  );
}

/** Of several containers that may be the worker, a poll can be from any that runs. */
function trackRun(
  pod: Pod,
  workers: Container[],
  known: PodMemory | undefined,
  now: number,
): Pick<PodMemory, 'startedAt' | 'stop'> {
  const starts = hasEnded(pod) ? [] : workers.flatMap(({ startedAt }) => startedAt ?? []);
  const startedAt = starts.length > 0 ? Math.min(...starts) : null;
  const stops = workers.flatMap((each) => lastExit(each)?.finishedAt ?? []);
  const haveAllStopped = stops.length > 0 && stops.length === workers.length;
  const stoppedAt = haveAllStopped ? (startedAt === null ? Math.max : Math.min)(...stops) : undefined;
  const wasReplaced = known?.startedAt != null && known.startedAt !== startedAt;
  if (stoppedAt !== undefined && stoppedAt !== known?.stop?.at)
    return { startedAt, stop: { at: stoppedAt, seenAt: now } };
  return { startedAt, stop: wasReplaced ? { at: stoppedAt ?? startedAt ?? now, seenAt: now } : (known?.stop ?? null) };
}

function recentExits(seen: Seen, pod: Pod, memory: PodMemory): PodMemory['exits'] {
  // A container that is told to stop often exits non-zero.
  const shown = (pod.terminating ? [] : pod.containers).flatMap(({ name, exit, previousExit }) =>
    [previousExit, exit].flatMap((each) => (each && each.code !== 0 ? [{ container: name, at: each.finishedAt }] : [])),
  );
  const distinct = new Map([...shown, ...memory.exits].map((exit) => [`${exit.container}@${exit.at}`, exit]));
  return [...distinct.values()]
    .filter((exit) => seen.now - exit.at < thresholds.repeatedExitsMs)
    .sort((a, b) => a.at - b.at || compareText(a.container, b.container))
    .map((exit: PodMemory['exits'][number]) => {
      if (exit.polled || hasEnded(pod) || exit.at !== memory.stop?.at) return exit;
      const polled = pollersOf(seen, pod).some((poller) => !predatesStop(lastPollOf(poller, seen.clockLagMs), memory));
      return polled ? { ...exit, polled } : exit;
    });
}

/** By our clock alone, since the node's and Temporal's may differ by more than a restart takes. */
function trackDown(seen: Seen, pod: Pod, known: PodMemory['down'] = []): NonNullable<PodMemory['down']> {
  const containers = pod.containers.filter(({ init }) => !init);
  if (pod.terminating || containers.every(({ startedAt }) => startedAt === null)) return [];
  return containers.flatMap((container) => {
    const exitAt = lastExit(container)?.finishedAt;
    if (container.startedAt !== null || exitAt === undefined) return [];
    const before = known.find((each) => each.container === container.name && each.exitAt === exitAt);
    const down = before ?? { container: container.name, exitAt, seenAt: seen.now };
    const hasPolled = pollersOf(seen, pod).some(({ priorReadAt }) => (priorReadAt ?? 0) > down.seenAt);
    return hasPolled ? { polledAt: seen.now, ...down } : down;
  });
}

function trackKills({ kubernetes }: Seen, pod: Pod, known: PodMemory['kills'] = []): NonNullable<PodMemory['kills']> {
  return pod.containers.flatMap((container) => {
    const exitAt = lastExit(container)?.finishedAt;
    if (exitAt === undefined) return [];
    const before = known.find((each) => each.container === container.name && each.exitAt === exitAt);
    return before ?? probeKillOf(container, newestFirst(eventsOf(pod, kubernetes.events))) ?? [];
  });
}

function remember(seen: Seen, pod: Pod, known: PodMemory | undefined): PodMemory {
  const { name, hostname, buildId } = pod;
  const containers = workersOf(seen, pod, known);
  const workers = containers.map((each) => each.name);
  const run = trackRun(pod, containers, known?.workers?.join() === workers.join() ? known : undefined, seen.now);
  const memory = { name, hostname, buildId, workers, ...run, goneAt: null, exits: known?.exits ?? [] };
  const [down, kills] = [trackDown(seen, pod, known?.down), trackKills(seen, pod, known?.kills)];
  const eviction = evictionOf(pod) ?? (pod.terminating ? known?.eviction : undefined);
  return {
    ...memory,
    exits: recentExits(seen, pod, memory),
    ...(down.length > 0 && { down }),
    ...(kills.length > 0 && { kills }),
    ...(eviction && { eviction }),
  };
}

function markGone(pod: PodMemory, now: number): PodMemory {
  if (pod.goneAt !== null) return pod;
  const { down: _down, kills: _kills, ...kept } = pod;
  const stop = pod.startedAt === null ? pod.stop : { at: now, seenAt: now };
  return { ...kept, startedAt: null, stop, goneAt: now, exits: [] };
}

function isKept({ goneAt, eviction }: PodMemory, now: number): boolean {
  const isCounted = eviction && eviction.kind !== 'drained' && now - eviction.at < thresholds.repeatedEvictionsMs;
  return now - (goneAt ?? now) < thresholds.gonePodMemoryMs || Boolean(isCounted);
}

/** Follows each pod's worker container, and keeps gone pods for as long as Temporal may list their pollers. */
export function trackPods(seen: Seen, known: PodMemory[], seesAll: boolean): PodMemory[] {
  const unmatched = new Map(known.map((pod) => [pod.name, pod]));
  const present = seen.kubernetes.pods.map((pod) => {
    const before = unmatched.get(pod.name);
    unmatched.delete(pod.name);
    return remember(seen, pod, before);
  });
  const missing = [...unmatched.values()]
    .map((pod) => (seesAll ? markGone(pod, seen.now) : pod))
    .filter((pod) => isKept(pod, seen.now));
  return [...present, ...missing].sort((a, b) => compareText(a.name, b.name));
}

/** The one container that has been exiting since the pod's last poll, once that silence has outlasted the timeout. */
function silencedBy(seen: Seen, pod: Pod, { exits }: PodMemory): string | undefined {
  const [first] = exits;
  if (!first || exits.some(({ container }) => container !== first.container)) return undefined;
  const pollers = pollersOf(seen, pod);
  const lastPollAt = Math.max(...pollers.map((poller) => lastPollOf(poller, seen.clockLagMs)));
  const { pollerTimeoutMs } = seen.settings;
  const coincides = lastPollAt <= first.at + thresholds.podStatusLagMs && first.at - lastPollAt <= pollerTimeoutMs;
  return coincides && pollers.every(({ readAt }) => readAt - lastPollAt > pollerTimeoutMs)
    ? first.container
    : undefined;
}

/** What the stops of containers have just shown about which of them polls. */
export function lessonsOf(seen: Seen, known: PodMemory[]): ContainerMemory[] {
  return known
    .filter(({ down }) => down)
    .flatMap((memory): ContainerMemory[] => {
      const pod = seen.kubernetes.pods.find(({ name }) => name === memory.name);
      if (!pod) return [];
      // A restarted worker can poll before its pod's status says that it runs.
      const needless = trackDown(seen, pod, memory.down)
        .filter(({ polledAt = seen.now }) => seen.now - polledAt >= thresholds.podStatusLagMs)
        .map(({ container }) => ({ name: container, polls: false }));
      const name = silencedBy(seen, pod, memory);
      return name === undefined ? needless : [{ name, polls: true }];
    });
}
