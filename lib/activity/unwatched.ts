import { iso, isoOrNull, MINUTE, SECOND } from '../format/time';
import type { UnwatchedStretch } from '../views';
import type { Span } from './entry';

/** Deployments lose and regain sight one by one, as their readings fail or come in. */
const TOGETHER_MS = MINUTE;

export interface Gap extends Span {
  cluster: string;
  reason: string;
  /** The namespace/name of its deployment, or null for the whole cluster. */
  key: string | null;
}

/**
 * A stop of Rollcall is a gap of every deployment, and is told once. Of each, only what outlasts it well is left.
 * `blind` is why the deployment cannot be seen now.
 */
export function beyondStops(gap: Gap, stops: Span[], blind: string | null): Gap[] {
  const stop = stops.findLast(({ startAt }) => Math.abs(gap.startAt - startAt) <= 2 * SECOND);
  if (!stop) return [gap];
  if (stop.endAt === null || (gap.endAt ?? Infinity) - stop.endAt <= TOGETHER_MS) return [];
  const reason = (gap.endAt === null && blind) || 'Rollcall had started again, and could not see yet';
  return [{ ...gap, startAt: stop.endAt, reason }];
}

/** For the clusters whose history begins after another's. */
export function lateStarts(startsAt: Map<string, number>): Gap[] {
  const startAt = Math.min(...startsAt.values());
  return [...startsAt]
    .filter(([, at]) => at - startAt > TOGETHER_MS)
    .map(([cluster, endAt]) => ({ cluster, key: null, startAt, endAt, reason: 'Its history had not begun' }));
}

/** Runs of gaps in which each is close to the one before. */
function runsBy(gaps: Gap[], timeOf: (gap: Gap) => number): Gap[][] {
  const runs: Gap[][] = [];
  let lastAt = -Infinity;
  for (const gap of gaps.toSorted((a, b) => timeOf(a) - timeOf(b))) {
    if (timeOf(gap) - lastAt > TOGETHER_MS) runs.push([]);
    runs.at(-1)?.push(gap);
    lastAt = timeOf(gap);
  }
  return runs;
}

/** Gaps with one reason that begin and end together are one stretch. Newest first. */
export function unwatchedStretches(gaps: Gap[]): UnwatchedStretch[] {
  const alike = new Map<string, Gap[]>();
  for (const [index, gap] of gaps.entries()) {
    const kind = gap.key === null ? String(index) : `${gap.cluster} ${gap.reason}`;
    const others = alike.get(kind) ?? [];
    others.push(gap);
    alike.set(kind, others);
  }
  return [...alike.values()]
    .flatMap((same) => runsBy(same, ({ startAt }) => startAt))
    .flatMap((begun) => runsBy(begun, ({ endAt }) => endAt ?? Number.MAX_SAFE_INTEGER))
    .flatMap((run) => {
      const last = run.at(-1);
      if (!last) return [];
      return {
        cluster: last.cluster,
        startedAt: iso(run.reduce((first, { startAt }) => Math.min(first, startAt), Infinity)),
        endedAt: isoOrNull(last.endAt),
        reason: last.reason,
        affects: last.key === null ? null : [...new Set(run.flatMap(({ key }) => key ?? []))].sort(),
      };
    })
    .sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
}
