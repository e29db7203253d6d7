import { formatDuration, formatSpan, SECOND } from '../format/time';
import type { TimelineEvent } from '../views';

export type Outcome = 'in progress' | 'promoted' | 'rolled back' | 'gate failed' | 'superseded';

/** One try at making a build current. A build that comes back has several. */
export interface PastRollout {
  buildId: string;
  outcome: Outcome;
  start: TimelineEvent;
  /** Its promotion, or what stopped it. Null while it is in progress. */
  end: TimelineEvent | null;
  /** The build that was current until its promotion. */
  replaced: string | null;
}

const isArrival = ({ kind }: TimelineEvent): boolean => kind === 'pending' || kind === 'ramping' || kind === 'current';
const isEnd = ({ kind }: TimelineEvent): boolean => ['current', 'draining', 'deprecated', 'pruned'].includes(kind);

/** The events of each try, in the order in which the tries began. */
function splitIntoTries(events: TimelineEvent[]): TimelineEvent[][] {
  const tries: TimelineEvent[][] = [];
  const open = new Map<string | null, TimelineEvent[]>();
  for (const event of events) {
    if (!open.has(event.buildId) && isArrival(event)) {
      const steps: TimelineEvent[] = [];
      tries.push(steps);
      open.set(event.buildId, steps);
    }
    open.get(event.buildId)?.push(event);
    if (isEnd(event)) open.delete(event.buildId);
  }
  return tries;
}

/** A gate runs once per queue, and a failure stands until that gate starts again or the build gets traffic. */
function standingFailure(steps: TimelineEvent[]): TimelineEvent | undefined {
  return steps.find(
    (failure, index) =>
      failure.kind === 'gate-failed' &&
      !steps
        .slice(index + 1)
        .some(
          ({ kind, workflowId }) =>
            kind === 'ramping' || (kind === 'gate-started' && workflowId === failure.workflowId),
        ),
  );
}

/** The time from one event to another, if both have happened. */
export function between(from: TimelineEvent | undefined, to: TimelineEvent | null | undefined): string | null {
  if (!from || !to) return null;
  const [start, end] = [Date.parse(from.at), Date.parse(to.at)];
  if (from.approximate || to.approximate) return `≈ ${formatDuration(Math.max(SECOND, end - start))}`;
  return formatSpan(start, end);
}

/** Oldest first. */
export function pastRollouts(events: TimelineEvent[]): PastRollout[] {
  const promotions = events.filter(({ kind }) => kind === 'current');
  const tries = splitIntoTries(events);
  return tries.flatMap((steps, index): PastRollout[] => {
    const [start] = steps;
    if (!start?.buildId) return [];
    const end = steps.find(isEnd) ?? null;
    const rollout = { buildId: start.buildId, start, end, replaced: null };
    if (end?.kind === 'current') {
      const place = promotions.indexOf(end);
      const before = promotions[place - 1]?.buildId ?? null;
      const replaced = before === start.buildId ? null : before;
      const undone = replaced !== null && promotions[place + 1]?.buildId === replaced;
      return [{ ...rollout, replaced, outcome: undone ? 'rolled back' : 'promoted' }];
    }
    const failure = standingFailure(steps);
    if (failure) return [{ ...rollout, end: failure, outcome: 'gate failed' }];
    if (!end) return [{ ...rollout, outcome: 'in progress' }];
    const successor = tries[index + 1]?.[0];
    const gaveWay = successor !== undefined && successor.at <= end.at;
    const hadTraffic = steps.some(({ kind }) => kind === 'ramping');
    return [{ ...rollout, outcome: hadTraffic && !gaveWay ? 'rolled back' : 'superseded' }];
  });
}
