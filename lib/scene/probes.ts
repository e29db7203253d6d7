import { type Container, conditionOf, type KubernetesEvent, type Pod } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { ProbeKill } from './memory';
import type { Context } from './scene';

type Probe = 'liveness' | 'startup' | 'readiness';

export interface ProbeFailure {
  container: Container;
  probe: Probe;
  /** Otherwise it keeps the container unready. */
  kills: boolean;
  message: string | null;
  /** Of the last kill, or since when the pod is unready. */
  at: number | null;
}

interface Failed {
  probe: Probe;
  message: string | null;
  count: number;
  lastAt: number;
}

/** What a process exits with when it is told to stop, or is killed for not doing so. */
const stopCodes = [0, 137, 143];
/** The default of a probe's `failureThreshold`. */
const FAILURES_TO_KILL = 3;

function failuresOf({ name }: Container, events: KubernetesEvent[]): Failed[] {
  return events
    .filter(({ reason, container = name }) => reason === 'Unhealthy' && container === name)
    .flatMap(({ message, count, lastAt }) => {
      const [, probe, rest] =
        /^(liveness|startup|readiness) probe (?:failed|errored)[^:]*:? ?(.*)/i.exec(message) ?? [];
      return probe ? { probe: probe.toLowerCase() as Probe, message: rest || null, count, lastAt } : [];
    });
}

/**
 * The probe that ended the container's last run, if one did. A pod's status does not say, so it takes a failure of the
 * probe near the exit. The kubelet thins out repeated Events to one in five minutes, so after many, an older one will do.
 */
export function probeKillOf(container: Container, eventsNewestFirst: KubernetesEvent[]): ProbeKill | undefined {
  const exit = container.exit ?? container.previousExit;
  if (!exit || exit.reason === 'OOMKilled') return undefined;
  // A startup probe fails at every slow start. So it takes a loop to blame one that failed long before the exit, or after.
  const isLoop = container.restarts >= 2 && exit.finishedAt - (exit.startedAt ?? Infinity) < thresholds.repeatedExitsMs;
  const isJustBefore = ({ lastAt }: Failed): boolean =>
    lastAt <= exit.finishedAt && exit.finishedAt - lastAt <= thresholds.probeKillMs;
  const failures = failuresOf(container, eventsNewestFirst).filter(
    (each) => each.probe === 'liveness' || (each.probe === 'startup' && (isLoop || isJustBefore(each))),
  );
  const last = failures.find(isJustBefore) ?? failures[0];
  if (!last || last.probe === 'readiness') return undefined;
  const count = failures.reduce((sum, each) => sum + each.count, 0);
  const leadMs = exit.finishedAt - last.lastAt;
  const isNear = Math.abs(leadMs) <= thresholds.probeKillMs;
  const isHabit = count >= FAILURES_TO_KILL && Math.abs(leadMs) <= thresholds.repeatedExitsMs;
  // A worker that crashes by itself fails its probes too, above all the startup probe.
  const isKill = stopCodes.includes(exit.code)
    ? isNear || isHabit
    : isNear && last.probe === 'liveness' && count >= FAILURES_TO_KILL * Math.max(container.restarts, 1);
  return isKill
    ? { container: container.name, exitAt: exit.finishedAt, probe: last.probe, message: last.message }
    : undefined;
}

/** A run proves nothing until it has lasted well beyond the one that was killed. */
function hasOutlived({ startedAt, previousExit }: Container, { settings, now }: Context): boolean {
  const ranMs = previousExit?.startedAt ? previousExit.finishedAt - previousExit.startedAt : 0;
  const proofMs = Math.max(settings.startupGraceMs, ranMs < thresholds.repeatedExitsMs ? 2 * ranMs : 0);
  return startedAt !== null && now - startedAt >= proofMs;
}

function unreadiness(pod: Pod, container: Container, events: KubernetesEvent[], context: Context): ProbeFailure[] {
  const { settings, now } = context;
  const { startedAt, init, sidecar } = container;
  const ready = conditionOf(pod.conditions, 'Ready');
  if (startedAt === null || (init && !sidecar) || container.ready || ready?.status !== false) return [];
  // Only a probe keeps a running container unready, so this holds without the Event too.
  const probe = container.started === false ? 'startup' : 'readiness';
  const failure = failuresOf(container, events).find((each) => each.probe === probe);
  if (container.ready === undefined && !failure) return [];
  const dueAt = Math.max(startedAt + settings.startupGraceMs, (ready.changedAt ?? 0) + settings.holdTimeMs);
  return now < dueAt
    ? []
    : [{ container, probe, kills: false, message: failure?.message ?? null, at: ready.changedAt }];
}

/** At most one for each container, and kills first. */
export function probeFailures(
  pod: Pod,
  kills: ProbeKill[],
  eventsNewestFirst: KubernetesEvent[],
  context: Context,
): ProbeFailure[] {
  return pod.containers
    .flatMap((container): ProbeFailure[] => {
      const kill = kills.find((each) => each.container === container.name);
      if (!kill || hasOutlived(container, context)) return unreadiness(pod, container, eventsNewestFirst, context);
      return [{ container, probe: kill.probe, kills: true, message: kill.message, at: kill.exitAt }];
    })
    .sort((a, b) => Number(b.kills) - Number(a.kills));
}
