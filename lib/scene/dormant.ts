import type { QueueRef } from '../observation';
import type { QueueVerdict } from './badge';
import { latestGateRuns } from './gates';
import { noLife } from './life';
import { openQueues, type PodMemory, type VersionMemory } from './memory';
import { NO_LONGER_NEEDED } from './queues';
import { reportedVersions } from './routing';
import type { Context, Version } from './scene';

/** The builds that any fact names, other than Temporal's list of versions, which keeps pruned ones. */
export function mentionedBuilds(context: Context, pods: PodMemory[]): Set<string | null> {
  const { kubernetes, resource, temporal, routing } = context;
  const facts: { buildId: string | null }[][] = [
    pods,
    kubernetes.workloads,
    kubernetes.pods,
    kubernetes.autoscalers,
    kubernetes.events,
    resource ? reportedVersions(resource) : [],
    ...(temporal ? [temporal.versionQueues, temporal.gates, temporal.pinned, temporal.leftovers?.stranded ?? []] : []),
    ...(temporal?.queues.map(({ pollers }) => pollers) ?? []),
  ];
  const builds = new Set([routing.current, routing.ramping, ...routing.draining]);
  for (const list of facts) for (const { buildId } of list) builds.add(buildId);
  return builds;
}

function retiredQueue({ name, type }: QueueRef): QueueVerdict {
  return {
    name,
    type,
    state: 'retired',
    health: 'idle',
    reason: NO_LONGER_NEEDED,
    retired: NO_LONGER_NEEDED,
    borrowed: false,
    reading: null,
    pollers: [],
    livePollers: null,
    backlog: null,
    silence: null,
    ...noLife,
    podQueue: null,
    elsewhere: false,
    unproven: false,
  };
}

/** Its pruning is on record, and all that follows from having no Deployment has been noted. */
function isAtRest({ phase, steps, isTarget, wanted, zeroAt, unreadyAt, scalers, silences }: VersionMemory): boolean {
  const isPruned = phase === 'pruned' && steps.at(-1)?.phase === 'pruned' && !isTarget;
  return isPruned && wanted === 0 && zeroAt !== null && !unreadyAt && scalers.length + silences.length === 0;
}

/**
 * What joining and judging would make of a build that no fact names, at a fraction of the cost: most versions that a
 * deployment remembers are such. Null when its memory could still change.
 */
export function dormantVersion({ temporal, settings, now }: Context, memory: VersionMemory): Version | null {
  if (!isAtRest(memory)) return null;
  const { buildId } = memory;
  const summary = temporal?.routing?.versions.find((each) => each.buildId === buildId);
  const temporalSaysRegistered = summary !== undefined && summary.status !== 'created';
  if (temporalSaysRegistered && memory.registeredAt === null) return null;
  const lastStartAt = Math.max(memory.bornAt, memory.wokeAt ?? 0);
  return {
    dormant: true,
    buildId,
    phase: 'pruned',
    isTarget: false,
    traffic: 0,
    trafficUnknown: false,
    reported: undefined,
    summary,
    registered: temporalSaysRegistered || memory.queues.length > 0,
    workload: undefined,
    workloads: [],
    pods: [],
    podMemories: [],
    scalers: [],
    events: [],
    gates: memory.gates.length > 1 ? latestGateRuns(memory.gates) : memory.gates,
    pinned: null,
    lastStartAt,
    inGrace: now - lastStartAt < settings.startupGraceMs,
    memory,
    queues: openQueues(memory).map(retiredQueue),
  };
}
