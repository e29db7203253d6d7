import { SECOND } from '../format/time';
import type { Step } from '../scene/memory';
import { thresholds } from '../settings/thresholds';
import type { ToldStep } from './told';

/** Earlier releases kept neither of the two times that place a step among Temporal's. */
export function isPlaced({ toldAt, stampAt }: Step): boolean {
  return toldAt !== undefined || stampAt !== undefined;
}

export function hasTraffic({ phase }: Pick<Step, 'phase'>): boolean {
  return phase === 'ramping' || phase === 'current';
}

export function nextSerial(steps: Step[]): number {
  return Math.max(0, ...steps.map(({ serial }) => serial)) + 1;
}

/** By Temporal's clock, a time after which every later step happened. */
function placeOf(step: Step): number {
  return step.toldAt ?? step.stampAt ?? (step.timing === 'told' && step.phase !== 'pending' ? step.at : 0);
}

export function earliestTime(steps: Step[], index: number): number {
  return Math.max(0, ...steps.slice(0, index).map(placeOf));
}

/** Whether the step at `index` can have happened at that time, given those around it. */
export function fits(steps: Step[], index: number, at: number): boolean {
  const own = steps[index]?.stampAt ?? 0;
  const later = steps
    .slice(index + 1)
    .flatMap((step) => step.toldAt ?? ((step.stampAt ?? 0) > own ? placeOf(step) : []));
  const earlier = steps.slice(0, index);
  // The status cuts its times to the second.
  const slackMs = at % SECOND === 0 ? SECOND - 1 : 0;
  const follows = earlier.every((step) => at + slackMs >= placeOf(step) + (step.toldAt === undefined ? 1 : 0));
  return follows && later.every((laterAt) => at <= laterAt + (laterAt % SECOND === 0 ? SECOND : 0));
}

export function dated({ stampAt: _, ...step }: Step, toldAt: number): Step {
  return { ...step, toldAt, timing: 'told' };
}

function isSameKind(step: Step, told: ToldStep): boolean {
  return step.phase === told.phase && (told.percentage === null || step.percentage === told.percentage);
}

function isSameTime(step: Step, at: number): boolean {
  if (step.toldAt === undefined) {
    return !isPlaced(step) && step.timing === 'told' && Math.abs(step.at - at) < thresholds.clockSkewMs;
  }
  const isCut = step.toldAt % SECOND === 0 || at % SECOND === 0;
  return step.toldAt === at || (isCut && Math.floor(step.toldAt / SECOND) === Math.floor(at / SECOND));
}

/** Gives its time to the step on record that Temporal speaks of. Null when there is none. */
export function correct(steps: Step[], told: ToldStep): Step[] | null {
  const known = steps.findLast((step) => isSameKind(step, told) && isSameTime(step, told.at));
  if (known) {
    const isExact = known.toldAt !== undefined && told.at > known.toldAt;
    return isExact ? steps.with(steps.indexOf(known), dated(known, told.at)) : steps;
  }
  const isMeant = (step: Step, index: number): boolean =>
    step.timing !== 'told' && isSameKind(step, told) && fits(steps, index, told.at);
  // With no percentage it is the start of a ramp. All else is the last time that something happened.
  const untimed = told.phase === 'ramping' && told.percentage === null ? steps.find(isMeant) : steps.findLast(isMeant);
  return untimed ? steps.with(steps.indexOf(untimed), dated(untimed, told.at)) : null;
}

/** The index of the first step that came after that time. */
export function indexAfter(steps: Step[], at: number): number {
  return steps.findLastIndex((step) => placeOf(step) < at || (step.toldAt === at && hasTraffic(step))) + 1;
}

/** Adds a step that we missed. The last one on record is the present one, so only its repetition may follow it. */
export function insert(steps: Step[], told: ToldStep): Step[] {
  const last = steps.at(-1);
  let index = indexAfter(steps, told.at);
  if (last && index === steps.length && !(isSameKind(last, told) && last.timing === 'told')) {
    if (last.toldAt !== undefined) return steps;
    index -= 1;
  }
  // Kubernetes's steps are placed only by the routing's stamp, which draining does not move.
  const isLater = ({ phase, at }: Step): boolean =>
    phase === 'pruned' ? at > told.at : phase === 'pending' && told.phase === 'deprecated';
  index = Math.max(Math.min(index, 1), steps.slice(0, index).findLastIndex((step) => !isLater(step)) + 1);
  const [before, after] = [steps[index - 1], steps[index]];
  const mayBeKnown = [before, after].some((step) => step && step.timing !== 'told' && isSameKind(step, told));
  // What precedes the first step has been dropped from memory, and is on the timeline.
  if (mayBeKnown || (after && (!isPlaced(after) || (!before && after.serial > 1)))) return steps;
  return steps.toSpliced(index, 0, { ...told, serial: nextSerial(steps), toldAt: told.at, timing: 'told' });
}

/** Sets each step's time. Temporal's stand, and ours give way to them. */
export function inOrder(steps: Step[], now: number): Step[] {
  const ordered: Step[] = [];
  let floor = 0;
  for (const step of steps) {
    // A clock that is ahead of ours must not date anything in the future.
    const at = step.toldAt === undefined ? step.at : step.toldAt <= now ? step.toldAt : Math.min(step.at, now);
    const isMoved = step.timing === 'seen' && floor - at >= SECOND;
    ordered.push({ ...step, at: Math.max(at, floor), ...(isMoved && { timing: 'approximate' }) });
    if (step.toldAt !== undefined) floor = Math.max(at, floor);
  }
  for (let index = ordered.length - 2; index >= 0; index--) {
    const [step, next] = [ordered[index], ordered[index + 1]];
    if (!step || !next) continue;
    // The timeline keeps steps of one instant in the order in which they were recorded.
    const latestAt = next.serial > step.serial ? next.at : next.at - 1;
    if (step.at <= latestAt) continue;
    if (step.toldAt !== undefined) ordered[index + 1] = { ...next, at: next.at + 1 };
    else ordered[index] = { ...step, at: latestAt, timing: 'approximate' };
  }
  return ordered;
}
