import { queueKey } from '../observation';
import { mentionedBuilds } from './dormant';
import { servedAt } from './leftovers';
import { type Memory, type PodMemory, type Shelf, type Step, sharedQueues, type VersionMemory } from './memory';
import type { Context, Scene, Version } from './scene';
import { hasOutlived, listedBuilds, newestBornFirst } from './versions';

/*
 * A deployment remembers dozens of pruned versions, of which a verdict needs a few. The others lie packed on its shelf,
 * and are in no scene or view until a fact names one of them.
 */

/** The server supplies it, since `lib/` has no compression. */
export interface Packer {
  pack(versions: VersionMemory[]): string;
  unpack(packed: string): VersionMemory[];
}

/** As many as the timeline shows before it is unfolded. */
const NEWEST_KEPT = 2;

function namedBuilds(context: Context, pods: PodMemory[]): Set<string | null> {
  const { routing, leftovers } = context.temporal ?? {};
  const named = mentionedBuilds(context, pods);
  for (const { buildId } of routing?.versions ?? []) named.add(buildId);
  for (const buildId of leftovers?.pinnedBuilds ?? []) named.add(buildId);
  return named;
}

/**
 * The whole memory, if a deleted deployment is back, a new build must find its place among the old ones, or an old one is
 * named or has expired.
 */
export function unshelve(context: Context, memory: Memory, pods: PodMemory[], packer: Packer): Memory {
  const { shelf, ...rest } = memory;
  if (!shelf) return memory;
  const named = namedBuilds(context, pods);
  const isNeeded =
    (memory.deletedAt !== null && !context.deleted) ||
    listedBuilds(context).some((build) => !memory.versions.some(({ buildId }) => buildId === build)) ||
    shelf.standIns.some((build) => named.has(build) || !memory.versions.some(({ buildId }) => buildId === build)) ||
    shelf.versions.some(({ buildId, prunedAt }) => named.has(buildId) || hasOutlived(context, prunedAt));
  return isNeeded ? { ...rest, versions: [...memory.versions, ...packer.unpack(shelf.packed)] } : memory;
}

function lastOf(versions: Version[], timeOf: (version: Version) => number | null | undefined): Version[] {
  return versions.toSorted((a, b) => (timeOf(b) ?? 0) - (timeOf(a) ?? 0)).slice(0, 1);
}

/** Where a verdict asks which build was the last to do something, these are the ones that can be the answer. */
function standInsOf(idle: Version[]): Set<Version> {
  const hasTraffic = ({ phase }: Step): boolean => phase === 'ramping' || phase === 'current';
  const byQueue = new Map<string, Version>();
  for (const version of idle.toSorted((a, b) => (servedAt(b) ?? 0) - (servedAt(a) ?? 0)).reverse()) {
    for (const queue of sharedQueues(version.memory)) byQueue.set(queueKey(queue), version);
  }
  return new Set([
    ...idle.slice(0, NEWEST_KEPT),
    ...lastOf(idle, ({ memory: { steps } }) => steps.at(-1)?.at),
    ...lastOf(idle, ({ memory: { steps } }) => steps.findLast(({ phase }) => phase === 'current')?.at),
    ...lastOf(
      idle,
      ({ memory: { steps } }) => steps.find(hasTraffic) && steps[steps.findLastIndex(hasTraffic) + 1]?.at,
    ),
    ...byQueue.values(),
  ]);
}

/** Of the pruned versions that no fact names, those that a verdict may need, and the rest. A deleted deployment needs none. */
function divide(scene: Scene, memory: Memory, before: Shelf | undefined): { kept: Version[]; rest: Version[] } {
  const { sees, deleted, versions } = scene;
  if (deleted) return { kept: [], rest: versions.filter(({ memory }) => memory.steps.at(-1)?.phase === 'pruned') };
  const dormant = versions.filter((version) => version.dormant);
  if (dormant.length <= NEWEST_KEPT) return { kept: dormant, rest: [] };
  const named = namedBuilds(scene, memory.pods);
  for (const { buildId } of memory.findings) named.add(buildId);
  // Until Temporal has answered, we do not know which of them it still lists.
  const mayBeListed = ({ buildId }: Version): boolean =>
    !(sees.routing || before?.versions.some((each) => each.buildId === buildId));
  const idle = dormant.filter((version) => !named.has(version.buildId));
  const standIns = standInsOf(idle);
  const predecessors = versions.flatMap((version) => (idle.includes(version) ? [] : version.memory.predecessor));
  const kept = idle.filter((each) => standIns.has(each) || predecessors.includes(each.buildId) || mayBeListed(each));
  return { kept, rest: idle.filter((version) => !kept.includes(version)) };
}

/** Adds to the memory's shelf what no verdict needs. `before` is the shelf as the assessment found it. */
export function shelve(scene: Scene, memory: Memory, before: Shelf | undefined, packer: Packer): Memory {
  const { kept, rest } = divide(scene, memory, before);
  const spare = rest.map((version) => version.memory);
  if (spare.length === 0) return memory;
  const shelved = [...spare, ...(memory.shelf ? packer.unpack(memory.shelf.packed) : [])].sort(newestBornFirst);
  return {
    ...memory,
    versions: memory.versions.filter((version) => !spare.includes(version)),
    shelf: {
      versions: shelved.map(({ buildId, bornAt, steps }) => ({
        buildId,
        bornAt,
        prunedAt: steps.at(-1)?.at ?? bornAt,
      })),
      standIns: kept.map(({ buildId }) => buildId),
      packed: packer.pack(shelved),
    },
  };
}

/** Of the scene's versions, those that a view shows. One that goes on the shelf shows once more, to be stored as it is. */
export function shownVersions({ versions }: Scene, before: Shelf | undefined, after: Memory): Version[] {
  if (!before || before === after.shelf) return versions;
  const isOn = (shelf: Shelf | undefined, build: string): boolean =>
    shelf?.versions.some(({ buildId }) => buildId === build) ?? false;
  return versions.filter(({ buildId }) => !(isOn(before, buildId) && isOn(after.shelf, buildId)));
}

/** Newest first, shelved or not. */
export function rememberedBuilds({ versions, shelf }: Memory): string[] {
  return [...versions, ...(shelf?.versions ?? [])].sort(newestBornFirst).map(({ buildId }) => buildId);
}
