import { droppedQueues, pinnedRetiredBuilds, strandedReading } from '../scene/leftovers';
import type { Scene, Version } from '../scene/scene';
import { isRetired } from '../views/health';
import type { ReadPlan } from './plan';

export interface LeftoverPlan {
  /** The question to the namespace leaves these out: they serve, or their runs are already being read. */
  knownBuilds: string[];
  /** Retired builds with pinned runs, and the queues that each is known to have polled. */
  stranded: { buildId: string; queues: string[] }[];
  /** Dropped queues with a backlog, whose workflows are to be counted. */
  unpinned: string[];
}

/** What it takes to find work that earlier builds have left behind. */
export function planLeftovers(scene: Scene): Pick<ReadPlan, 'queues' | 'backlogs'> & { leftovers: LeftoverPlan } {
  const { versions, temporal } = scene;
  const dropped = droppedQueues(scene);
  const retired = pinnedRetiredBuilds(scene).map((buildId) => ({
    buildId,
    version: versions.find((each) => each.buildId === buildId),
    reading: temporal?.leftovers?.stranded.find((each) => each.buildId === buildId),
  }));
  // Its workers may run where we cannot see them, so Temporal is asked who polls.
  const pinnedOn = retired.flatMap(({ reading }) =>
    reading?.example ? [{ name: reading.example.taskQueue, type: 'workflow' as const }] : [],
  );
  const hasUndescribedRuns = (buildId: string): boolean => {
    const reading = strandedReading(scene, buildId);
    return reading !== null && reading.count > reading.described;
  };
  return {
    queues: [...dropped, ...pinnedOn].map(({ name, type }) => ({ name, type, pace: 'normal', serving: false })),
    backlogs: retired.flatMap(({ buildId, version }) =>
      version?.summary && hasUndescribedRuns(buildId) ? buildId : [],
    ),
    leftovers: {
      knownBuilds: [
        ...versions.flatMap(({ buildId, phase }) => (isRetired(phase) ? [] : buildId)),
        ...retired.flatMap(({ buildId, reading }) => (reading?.count ? buildId : [])),
      ],
      stranded: retired.map(({ buildId, version }) => ({
        buildId,
        queues: [...new Set(version?.memory.queues.map(({ name }) => name))],
      })),
      unpinned: dropped.flatMap(({ name, type, reading }) =>
        type === 'workflow' && reading?.backlog?.count ? name : [],
      ),
    },
  };
}

/** The build that served last, if it is pruned. While Temporal keeps its record, that tells which queues were dropped. */
export function lastPruned({ versions }: Scene): Version[] {
  const leftAt = ({ summary }: Version): number => summary?.lastDeactivatedAt ?? 0;
  const [last] = versions.filter(leftAt).sort((a, b) => leftAt(b) - leftAt(a));
  return last?.phase === 'pruned' ? [last] : [];
}
