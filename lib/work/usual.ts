import { HOUR, MINUTE } from '../format/time';
import { FEWEST_FAILED } from './evidence';
import type { Figures, Signal } from './figures';
import type { UsualStalls } from './memory-schema';

/** So that a type that is seen at every reading does not change the stored memory each time. */
const SEEN_STEP_MS = 10 * MINUTE;
const MOST_TYPES = 20;
/** Traffic may grow this much between two builds. */
const HEADROOM = 3;

function runsByType({ examples, weight }: Signal): Map<string, number> {
  const runs = new Map<string, number>();
  for (const { activityType } of examples) runs.set(activityType ?? '', (runs.get(activityType ?? '') ?? 0) + weight);
  return runs;
}

/** Undefined for a build whose running workflows were never seen while it had traffic. */
export function noteUsual(
  known: UsualStalls | undefined,
  { buildId, kinds: { workflowTasks, activities } }: Figures,
  hasTraffic: boolean,
  now: number,
): UsualStalls | undefined {
  if (!activities.runs || !(known || hasTraffic)) return known;
  const seenAt = now - (now % SEEN_STEP_MS);
  const kept = known?.activities.filter((each) => !hasTraffic || seenAt - each.seenAt <= HOUR) ?? [];
  const types = new Map(kept.map((each) => [each.type, each]));
  for (const [type, runs] of runsByType(activities.runs)) {
    const most = Math.max(Math.round(runs), types.get(type)?.most ?? 0);
    // One poisoned run must not keep the peak of a past outage alive.
    if (runs >= most / 2) types.set(type, { type, most, seenAt });
  }
  return {
    buildId,
    stuck: Math.round((hasTraffic ? workflowTasks.runs?.failed : undefined) ?? known?.stuck ?? 0),
    activities: [...types.values()].slice(-MOST_TYPES),
  };
}

/** Whether many more runs retry an activity than ever did at once on the old build. */
export function exceedsUsual(retrying: Signal, { activities }: UsualStalls): boolean {
  const beyond = [...runsByType(retrying)].map(([type, runs]) =>
    Math.max(0, runs - HEADROOM * (activities.find((each) => each.type === type)?.most ?? 0)),
  );
  return beyond.reduce((sum, runs) => sum + runs, 0) >= FEWEST_FAILED;
}
