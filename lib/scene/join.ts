import { compareText } from '../format/text';
import { SECOND } from '../format/time';
import type { QueueRef, VersionSummary, Workload } from '../observation';
import { newestFirst } from '../observation';
import type { Phase } from '../views';
import { isRetired } from '../views/health';
import { trackRemovals } from './drift';
import { fresh } from './freshness';
import { latestGateRuns, mergeGateRuns } from './gates';
import { newVersionMemory, type PodMemory, type VersionMemory } from './memory';
import { phaseOf, trafficOf } from './phase';
import { podState } from './pods';
import { isOfVersion } from './pollers';
import { distinctQueues } from './queues';
import { reportedVersions } from './routing';
import { isStatusOutdated } from './routing-order';
import { trackScalers } from './scaler-memory';
import { scalerStates } from './scalers';
import type { Context, VersionFacts } from './scene';
import { workerSpec } from './worker-container';

const REGISTRATION_MS = 10 * SECOND;

function ofBuild<T extends { buildId: string | null }>(items: T[] | undefined, buildId: string): T[] {
  return items?.filter((item) => item.buildId === buildId) ?? [];
}

function byName(a: { name: string }, b: { name: string }): number {
  return compareText(a.name, b.name);
}

function combine(all: Workload[]): Workload | undefined {
  const total = (field: 'wanted' | 'ready'): number => all.reduce((sum, each) => sum + each[field], 0);
  return all[0] && { ...all[0], wanted: total('wanted'), ready: total('ready') };
}

function registeredQueues({ temporal, ref }: Context, buildId: string): QueueRef[] {
  const polled = temporal?.queues.filter((queue) => queue.pollers.some((poller) => isOfVersion(poller, ref, buildId)));
  return [...ofBuild(temporal?.versionQueues, buildId).flatMap((reading) => reading.queues), ...(polled ?? [])];
}

/** A worker registers its queues one by one, so a list from its first seconds may lack some. */
function hasFullList({ temporal }: Context, buildId: string, summary: VersionSummary | undefined): boolean {
  const fullAt = (summary?.createdAt ?? 0) + REGISTRATION_MS;
  return ofBuild(temporal?.versionQueues, buildId).some(({ readAt, queues }) => queues.length > 0 && readAt >= fullAt);
}

function trackReplicas(
  { sees, now }: Context,
  before: VersionMemory,
  workload: Workload | undefined,
  phase: Phase,
  drainedAt: number | null | undefined,
): Pick<VersionMemory, 'wanted' | 'wokeAt' | 'zeroAt' | 'fellAt' | 'scaledDownAt'> {
  const returned = isRetired(before.phase) && !isRetired(phase);
  const wanted = sees.workloads ? (workload?.wanted ?? 0) : before.wanted;
  const woke = returned || (before.wanted === 0 && wanted !== 0);
  const fellAt = wanted !== 0 ? undefined : before.wanted ? now : before.fellAt;
  // With no delay, the controller scales a version down before we hear that it has drained.
  const isSunset = fellAt === now || (fellAt ?? 0) >= (drainedAt ?? Infinity);
  return {
    wanted,
    wokeAt: woke ? now : before.wokeAt,
    zeroAt: wanted === 0 ? (before.zeroAt ?? now) : null,
    fellAt,
    scaledDownAt: phase === 'deprecated' ? (before.scaledDownAt ?? (isSunset ? fellAt : undefined)) : undefined,
  };
}

function trackReadiness({ sees, now }: Context, before: VersionMemory, workloads: Workload[]): number | undefined {
  if (!sees.workloads) return before.unreadyAt;
  const isUnready =
    workloads.every(({ ready }) => ready === 0) || workloads.some(({ wanted, ready }) => wanted > 0 && ready === 0);
  return workloads.length > 0 && isUnready ? (before.unreadyAt ?? now) : undefined;
}

/** Gathers what every source says of one build, and brings its memory up to date. */
export function joinVersion(
  context: Context,
  buildId: string,
  known: VersionMemory | undefined,
  pods: PodMemory[],
): VersionFacts {
  const { kubernetes, resource, temporal, sees, routing, now } = context;
  const own = ofBuild(kubernetes.workloads, buildId).sort(byName);
  const { workloads, firstParts } = trackRemovals(context, own, known?.firstParts);
  const workload = combine(workloads);
  const [reported] = ofBuild(resource ? reportedVersions(resource) : [], buildId);
  const [summary] = ofBuild(temporal?.routing?.versions, buildId);
  const target = resource?.target?.buildId === buildId ? resource.target : null;
  const bornAt = Math.min(known?.bornAt ?? now, workload?.createdAt ?? now, summary?.createdAt ?? now);
  const before = known ?? newVersionMemory(buildId, bornAt);
  const namesIt = resource && !isStatusOutdated(resource, routing) ? target !== null : before.isTarget;
  const isTarget = namesIt && !context.deleted && !resource?.deletingAt;

  let phase: Phase = context.deleted ? 'pruned' : before.phase;
  if (resource) phase = phaseOf(context, resource, { buildId, isTarget, workload, reported, summary }, known);
  const reborn = before.phase === 'pruned' && phase !== 'pruned';

  const podMemories = ofBuild(pods, buildId);
  const events = newestFirst(ofBuild(kubernetes.events, buildId));
  const states = ofBuild(kubernetes.pods, buildId)
    .sort(byName)
    .map((pod) => podState(pod, podMemories, events, context));
  const scalers = scalerStates(ofBuild(kubernetes.autoscalers, buildId), events, sees.autoscalers);
  const queues = distinctQueues([...(reborn ? [] : before.queues), ...registeredQueues(context, buildId)]);
  const statusSaysRegistered = !['NotRegistered', 'Created', ''].includes(reported?.status ?? '');
  const temporalSaysRegistered = summary !== undefined && summary.status !== 'created';
  const registered = temporalSaysRegistered || (!sees.routing && statusSaysRegistered) || queues.length > 0;

  const memory: VersionMemory = {
    ...before,
    ...trackReplicas(context, before, workload, phase, summary?.drainedAt ?? reported?.drainedAt),
    unreadyAt: trackReadiness(context, before, workloads),
    phase,
    isTarget,
    // At a first start the status can name it before its Deployment and Temporal have given its age.
    bornAt: before.steps.length === 0 ? bornAt : before.bornAt,
    queues,
    queuesListed: (!reborn && before.queuesListed) || hasFullList(context, buildId, summary),
    firstParts,
    image: workerSpec(context, workload)?.image ?? before.image,
    registeredAt: before.registeredAt ?? (temporalSaysRegistered ? summary.createdAt : null),
    gates: mergeGateRuns(before.gates, target?.gates ?? [], ofBuild(temporal?.gates, buildId)),
    scalers: sees.autoscalers ? trackScalers(context, scalers, workloads, before.scalers) : before.scalers,
  };
  const createdAt = Math.max(workload?.createdAt ?? memory.bornAt, memory.wokeAt ?? 0);
  // A sidecar's restart gives the worker no new grace.
  const starts = states.flatMap(({ createdAt, containers, workers }) => [
    createdAt,
    ...[...workers, ...containers.filter(({ init, sidecar }) => init && !sidecar)].map((each) => each.startedAt ?? 0),
  ]);
  return {
    buildId,
    phase,
    isTarget,
    traffic: trafficOf(phase, routing),
    trafficUnknown: routing.isGuess === true && (phase === 'ramping' || phase === 'current'),
    reported,
    summary,
    registered,
    workload,
    workloads,
    pods: states,
    podMemories,
    scalers,
    events,
    gates: latestGateRuns(memory.gates),
    pinned: temporal && fresh(ofBuild(temporal.pinned, buildId)[0], temporal.visibilityIntervalMs, now),
    lastStartAt: Math.max(createdAt, ...starts),
    inGrace: now - createdAt < context.settings.startupGraceMs && !states.some((pod) => pod.failing),
    memory,
  };
}
