import { compareText } from '../format/text';
import type { Change } from '../views';
import { noWork } from '../work/judge';
import { driftChanges, groupChanges, queueChanges, withDrift } from './changes';
import { dormantVersion, mentionedBuilds } from './dormant';
import { joinVersion } from './join';
import { type PodMemory, sharedQueues, type VersionMemory } from './memory';
import { withPodQueues } from './pod-queues';
import { diversionsOf } from './queue-routing';
import { judgeQueues } from './queues';
import { reportedVersions } from './routing';
import type { Context, Scene, Version, VersionFacts } from './scene';
import { trackPodPolls } from './silent-pods';

/** The build this one replaces: the current one, or for a build first seen later in life, the last to serve before it. */
function predecessorOf(version: VersionFacts, all: VersionFacts[]): VersionFacts | undefined {
  const { predecessor, bornAt } = version.memory;
  if (predecessor) return all.find(({ buildId }) => buildId === predecessor);
  return all.find(
    (other) =>
      other.memory.bornAt < bornAt &&
      (other.phase === 'current' ||
        other.summary?.lastCurrentAt != null ||
        other.memory.steps.some((step) => step.phase === 'current')),
  );
}

/** Only a full list proves that a build lacks a queue. A pruned build gets no list, so what we found before stands. */
function provenQueueChanges(from: VersionMemory, to: VersionMemory): Change[] {
  const found = queueChanges(sharedQueues(from), sharedQueues(to));
  const known = from.phase === 'pruned' ? (to.changes?.items ?? []) : [];
  const isKnown = (name: string): boolean => known.some((each) => each.area === 'queues' && each.name === name);
  return found.filter(({ change, name }) =>
    change === 'added' ? from.queuesListed || isKnown(name) : to.queuesListed,
  );
}

/** Fingerprints do not outlive the process, so two templates are compared while both exist, and the result is kept. */
function trackChanges(version: VersionFacts, all: VersionFacts[]): Pick<VersionMemory, 'predecessor' | 'changes'> {
  const { memory, workload } = version;
  if (version.phase === 'pruned') return memory;
  const drift = workload ? driftChanges(version.workloads) : (memory.changes?.items.filter((each) => each.drift) ?? []);
  const compared = memory.changes?.from === version.buildId ? null : memory.changes;
  const from = predecessorOf(version, all);
  if (!from) return { predecessor: memory.predecessor, changes: withDrift(version.buildId, compared, drift) };
  const known = compared?.items.filter((change) => change.area !== 'queues');
  const template = from.workload && workload ? groupChanges(from.workloads, version.workloads) : known;
  const items = template && [...template, ...provenQueueChanges(from.memory, memory)];
  return {
    predecessor: from.buildId,
    changes: withDrift(version.buildId, items ? { from: from.buildId, items } : null, drift),
  };
}

/** Whether retention is over for a build that Temporal does not list. */
export function hasOutlived({ settings, now, sees, deleted }: Context, prunedAt: number): boolean {
  return (sees.routing || deleted) && now - prunedAt > settings.retentionMs;
}

function isExpired(context: Context, { phase, summary, memory }: VersionFacts): boolean {
  const last = memory.steps.at(-1);
  return phase === 'pruned' && !summary && last?.phase === 'pruned' && hasOutlived(context, last.at);
}

type Birth = Pick<VersionMemory, 'buildId' | 'bornAt'>;

export function newestBornFirst(a: Birth, b: Birth): number {
  return b.bornAt - a.bornAt || compareText(b.buildId, a.buildId);
}

/** The builds that a source says exist, with repeats. */
export function listedBuilds({ kubernetes, resource, temporal, routing }: Context): string[] {
  const sources = [
    ...kubernetes.workloads,
    ...(resource ? [...reportedVersions(resource), ...(temporal?.routing?.versions ?? [])] : []),
  ];
  const routed = resource ? [routing.current, routing.ramping, ...routing.draining] : [];
  return [...sources.map(({ buildId }) => buildId), ...routed].filter((buildId): buildId is string => !!buildId);
}

/** Joins every build that any source, or our memory, knows, and judges its queues. */
export function buildScene(context: Context, known: VersionMemory[], pods: PodMemory[]): Scene {
  const remembered = new Map(known.map((version) => [version.buildId, version]));
  const mentioned = mentionedBuilds(context, pods);
  const dormant = new Map(
    known.map((memory) => [memory.buildId, mentioned.has(memory.buildId) ? null : dormantVersion(context, memory)]),
  );
  const facts = [...new Set([...remembered.keys(), ...listedBuilds(context)])]
    .map((buildId) => dormant.get(buildId) ?? joinVersion(context, buildId, remembered.get(buildId), pods))
    .filter((version) => !isExpired(context, version))
    .map((version, _, all) => (dormant.get(version.buildId) ? version : withPodQueues(context, version, all)))
    .sort((a, b) => newestBornFirst(a.memory, b.memory));

  const serving = facts.find(({ phase }) => phase === 'current');
  const versions = facts.map((version): Version => {
    const unchanged = dormant.get(version.buildId);
    if (unchanged) return unchanged;
    const queues = judgeQueues(context, version, serving);
    const { predecessor, changes } = trackChanges(version, facts);
    const silences = queues.flatMap((queue) => queue.silence ?? []);
    const podPolls = trackPodPolls(context, version, queues);
    const diversions = diversionsOf(context, version, queues);
    return {
      queues,
      ...(diversions.length > 0 && { diversions }),
      ...version,
      memory: { ...version.memory, predecessor, changes, silences, podPolls },
    };
  });
  const current = versions.find(({ phase }) => phase === 'current');
  const target = versions.find(({ isTarget }) => isTarget);
  return { versions, current, target, candidate: target === current ? undefined : target, work: noWork, ...context };
}
