import { formatDuration, formatSpan, SECOND } from '../format/time';
import type { TimelineEvent } from '../views';

export type Outcome = 'in progress' | 'promoted' | 'rolled back' | 'gate failed' | 'superseded' | 'not known';

/** One try at making a build current. A build that comes back has several. */
export interface PastRollout {
  buildId: string;
  outcome: Outcome;
  start: TimelineEvent;
  /** Its promotion, or what stopped it. Null while it is in progress. */
  end: TimelineEvent | null;
  /** The build that was current until its promotion. */
  replaced: string | null;
  /** Temporal no longer tells what happened between its start and its end, which may be another try's. */
  isUntimed: boolean;
}

/** Two steps of one change of routing are this close, if one of them was only seen. */
const SAME_CHANGE_MS = 10 * SECOND;

export const isArrival = ({ kind }: TimelineEvent): boolean =>
  kind === 'pending' || kind === 'ramping' || kind === 'current';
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

/** The build that was current until this promotion, unless the record has a hole there. */
function replacedBy(
  promotion: TimelineEvent,
  before: TimelineEvent | undefined,
  events: TimelineEvent[],
): string | null {
  if (!before || before.buildId === promotion.buildId) return null;
  const earliestAt = Date.parse(promotion.at) - SAME_CHANGE_MS;
  const hadLeft = events.some(
    ({ kind, buildId, at, approximate }) =>
      kind === 'draining' &&
      buildId === before.buildId &&
      !approximate &&
      at > before.at &&
      Date.parse(at) < earliestAt,
  );
  return hadLeft ? null : before.buildId;
}

/** Whether the next promotion went back to an older build that had served before this one. */
function isUndone(promotion: TimelineEvent, next: TimelineEvent | undefined, events: TimelineEvent[]): boolean {
  const firstTraffic = (build: string | null): number =>
    events.findIndex(({ kind, buildId }) => buildId === build && ['current', 'unknown-stretch'].includes(kind));
  return next !== undefined && firstTraffic(next.buildId) < firstTraffic(promotion.buildId);
}

/** Oldest first. */
export function pastRollouts(events: TimelineEvent[]): PastRollout[] {
  const promotions = events.filter(({ kind }) => kind === 'current');
  const milestones = events.filter(({ kind }) => ['current', 'draining', 'unknown-stretch'].includes(kind));
  const tries = splitIntoTries(events);
  return tries.flatMap((steps, index): PastRollout[] => {
    const [start] = steps;
    if (!start?.buildId) return [];
    const end = steps.find(isEnd) ?? null;
    const firstTraffic = steps.find(({ kind }) => kind === 'ramping' || kind === 'unknown-stretch');
    const isUntimed = firstTraffic ? firstTraffic.kind === 'unknown-stretch' : end?.kind === 'draining';
    const rollout = { buildId: start.buildId, start, end, replaced: null, isUntimed };
    if (end?.kind === 'current') {
      const before = milestones.slice(0, milestones.indexOf(end)).findLast(({ buildId }) => buildId === end.buildId);
      // It never stopped being current: only its WorkerDeployment was created anew.
      if (start === end && end.approximate && before?.kind === 'current') return [];
      const place = promotions.indexOf(end);
      const outcome = isUndone(end, promotions[place + 1], milestones) ? 'rolled back' : 'promoted';
      return [{ ...rollout, replaced: replacedBy(end, promotions[place - 1], milestones), outcome }];
    }
    if (end && isUntimed) return [{ ...rollout, outcome: 'not known' }];
    const failure = standingFailure(steps);
    if (failure && !isUntimed) return [{ ...rollout, end: failure, outcome: 'gate failed' }];
    if (!end) return [{ ...rollout, outcome: 'in progress' }];
    const successor = tries[index + 1]?.[0];
    const gaveWay = successor !== undefined && successor.at <= end.at;
    return [{ ...rollout, outcome: firstTraffic && !gaveWay ? 'rolled back' : 'superseded' }];
  });
}
