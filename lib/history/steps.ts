import { SECOND } from '../format/time';
import type { RampStep } from '../observation';
import type { Step, VersionMemory } from '../scene/memory';
import { changeTime, isStatusBehind, isStatusOutdated, isUpToDate, summaryTime } from '../scene/routing-order';
import type { Scene, Version } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { isRetired } from '../views/health';
import type { KeyedEvent } from './event';
import {
  correct,
  dated,
  earliestTime,
  fits,
  hasTraffic,
  indexAfter,
  inOrder,
  insert,
  isPlaced,
  nextSerial,
} from './merge';
import { stepEvents } from './step-events';
import { replacedAt, type Told, toldSteps } from './told';

const KEPT_STEPS = 30;

/** What we could see before this assessment. */
export interface Watch {
  /** False when a change may have happened unseen. */
  watched: boolean;
  /** When we last knew the routing. */
  knownAt: number;
  before: VersionMemory | undefined;
}

/** When Kubernetes or Temporal says that the version became pending. One that comes back may get a new Deployment. */
function pendingTime({ now }: Scene, { workload, summary }: Version, last: Step | undefined): number | null {
  if (last) return workload && workload.createdAt > last.at - SECOND ? Math.min(workload.createdAt, now) : null;
  return workload || summary ? Math.min(workload?.createdAt ?? now, summary?.createdAt ?? now, now) : null;
}

/** The status can be late by any time, so a change of routing is seen live only if Temporal had not made it just before. */
function isSeenLive(
  { temporal, routing, resource, now }: Scene,
  { buildId, phase }: Version,
  before?: VersionMemory,
): boolean {
  if (!resource) return true;
  // Late routing can keep a version in service after its Deployment has gone.
  if (phase === 'pruned') return before !== undefined && (before.wanted !== 0 || before.unreadyAt !== undefined);
  if (phase === 'deprecated' && before?.phase === 'pending' && !before.isTarget) return false;
  if (phase === 'pending' || phase === 'deprecated') return !isStatusBehind(resource, routing);
  const reading = temporal?.routing;
  if (!reading || isUpToDate(reading, routing)) return false;
  const role = buildId === reading.current ? 'current' : buildId === reading.ramping ? 'ramping' : 'draining';
  const underWay = reading.versions.map(summaryTime).filter((at) => at > changeTime(reading));
  return role !== phase && now - Math.min(reading.readAt, ...underWay) <= thresholds.controllerPassMs;
}

function isConfirmedSince({ temporal, routing }: Scene, at: number): boolean {
  return !!temporal?.routing && temporal.routing.readAt >= at && isUpToDate(temporal.routing, routing);
}

/** Whether the phase that the version seems to be in may only be late news, which a later answer will settle. */
function awaitsProof(scene: Scene, { phase, workload, summary, reported }: Version, last: Step): boolean {
  if (last.phase === 'pruned') return !workload && !isConfirmedSince(scene, last.at);
  if (last.phase !== 'pending' || phase !== 'deprecated' || (summary?.drainedAt ?? reported?.drainedAt)) return false;
  // To call it superseded, one of the sources must be up to date and show that it had no traffic.
  const { resource, routing } = scene;
  const isStatusLate = resource && (isStatusBehind(resource, routing) || isStatusOutdated(resource, routing));
  const isActive = [summary, reported].some((each) => /^(current|ramping|draining)$/i.test(each?.status ?? ''));
  return isActive || (!!isStatusLate && !isConfirmedSince(scene, 0));
}

/** Adds the phase that the version is in, if the steps do not end with it. */
function withPresent(scene: Scene, version: Version, { watched, before }: Watch): Step[] {
  const { routing, temporal, now } = scene;
  const { phase, memory, summary } = version;
  const percentage = phase === 'ramping' && !version.trafficUnknown ? version.traffic : null;
  const steps = [...memory.steps];
  const bornAt = steps.length === 0 ? pendingTime(scene, version, undefined) : null;
  if (bornAt !== null)
    steps.push({ serial: 1, phase: 'pending', percentage: null, at: bornAt, timing: 'told', stampAt: 0 });
  const last = steps.at(-1);
  const cameBack = bornAt !== null && summary?.lastDeactivatedAt != null;
  if (last?.phase === phase && last.percentage === percentage && !cameBack) return steps;
  if (last && awaitsProof(scene, version, last)) return steps;

  if (last?.phase === 'ramping' && phase === 'ramping' && last.timing !== 'told') {
    const reading = temporal?.routing;
    const isFirstShare = reading && isUpToDate(reading, routing) && reading.rampingChangedAt === reading.rampChangedAt;
    // The status did not give this step's share, and now we have it.
    if (last.percentage === null || isFirstShare) return steps.with(-1, { ...last, percentage });
  }
  const toldAt = phase === 'pending' ? pendingTime(scene, version, last) : null;
  const isTold = toldAt !== null && !(cameBack && toldAt <= (summary?.firstActivatedAt ?? 0));
  const timing = isTold ? 'told' : watched && isSeenLive(scene, version, before) ? 'seen' : 'approximate';
  const at = isTold ? Math.max(toldAt, last?.at ?? 0) : now;
  return [...steps, { serial: nextSerial(steps), phase, percentage, at, timing, stampAt: routing.stampAt ?? 0 }];
}

/** Temporal keeps the time of the first traffic, but not its share. */
function withActivation(steps: Step[], { at, isRamp }: NonNullable<Told['activation']>, isComplete: boolean): Step[] {
  const index = indexAfter(steps, at + SECOND);
  const life = steps.slice(steps.slice(0, index).findLastIndex(({ phase }) => phase === 'pruned') + 1);
  const first = life.find((step) => hasTraffic(step) || step.phase === 'draining');
  const isOnRecord = first !== undefined && (!isPlaced(first) || (first.toldAt ?? Infinity) < at + SECOND);
  if (isOnRecord || (steps[0]?.serial ?? 1) > 1 || steps.some(({ unknown }) => unknown?.sinceAt === at)) return steps;
  if (first && hasTraffic(first) && first.timing !== 'told') {
    const place = steps.indexOf(first);
    return first.phase === 'ramping' && fits(steps, place, at) ? steps.with(place, dated(first, at)) : steps;
  }
  if (!isComplete) return steps;
  if (isRamp) return insert(steps, { phase: 'ramping', percentage: null, at });
  const place = Math.min(indexAfter(steps, at), steps.length - 1);
  const next = steps[place];
  return next ? steps.with(place, { ...next, unknown: { sinceAt: at, isActivation: true } }) : steps;
}

/** A rollback erases when the build was replaced, but its successor's summary still has that time. */
function withReplacements(scene: Scene, { buildId }: Version, steps: Step[]): Step[] {
  return steps.map((step, index) => {
    if (step.phase !== 'draining' || step.timing === 'told' || steps[index - 1]?.phase !== 'current') return step;
    const at = replacedAt(scene, buildId, earliestTime(steps, index));
    return at !== null && at <= step.at && step.stampAt && fits(steps, index, at) ? dated(step, at) : step;
  });
}

/** Whether something must have happened between the two. */
function skips(before: Step, { phase, percentage, timing }: Step): boolean {
  if (before.phase === phase) return before.percentage === percentage;
  if (before.phase === 'pruned' && timing !== 'told') return false;
  if (phase === 'draining') return !hasTraffic(before);
  if (phase === 'deprecated' && timing === 'told') return before.phase !== 'draining';
  return before.phase === 'current' && phase !== 'pruned';
}

function withUnknownStretches(steps: Step[], knownAt: number): Step[] {
  return steps.map((step, index) => {
    const before = steps[index - 1];
    if (!before || step.unknown || !isPlaced(step) || !skips(before, step)) return step;
    return { ...step, unknown: { sinceAt: knownAt > before.at && knownAt < step.at ? knownAt : before.at } };
  });
}

/** A planned ramp step that we did not see may have been taken, if we were away for as long as its pause. */
function withMissedRamps({ resource }: Scene, steps: Step[], known: Step[], knownAt: number): Step[] {
  return steps.map((step, index) => {
    const before = steps[index - 1];
    if (before?.percentage == null || step.unknown || step.serial < nextSerial(known) || !hasTraffic(step)) return step;
    const [least, most] = [before.percentage, step.percentage ?? Infinity];
    const sinceAt = Math.max(knownAt, before.at);
    const mayBeMissed = ({ percentage, pauseMs }: RampStep): boolean =>
      percentage > least && percentage < most && step.at - sinceAt >= pauseMs;
    return resource?.steps.some(mayBeMissed) ? { ...step, unknown: { sinceAt } } : step;
  });
}

/** For a change that nobody timed. A version first seen already retired most likely went when it was due to. */
function withLikelyEnd({ now, resource, versions }: Scene, version: Version, steps: Step[]): Step[] {
  const [before, last] = [steps.at(-2), steps.at(-1)];
  if (!before || !last || last.timing === 'told' || !isRetired(last.phase)) return steps;
  const sunsetMs = (resource?.scaledownDelayMs ?? 0) + (resource?.deleteDelayMs ?? 0);
  let at = last.phase === 'pruned' ? before.at + sunsetMs : now;
  if (before.phase === 'pending') at = versions[versions.indexOf(version) - 1]?.memory.bornAt ?? now;
  return steps.with(-1, { ...last, at: Math.max(before.at, Math.min(at, now)), timing: 'approximate' });
}

/** Temporal is in the middle of a change to this version, and its summary no longer tells the state before. */
function isChanging({ temporal, routing }: Scene, { summary }: Version): boolean {
  if (!summary || !temporal?.routing || routing.isPastStamp) return false;
  const at = summaryTime(summary);
  return at > (routing.stampAt ?? Infinity) && temporal.routing.readAt - at < thresholds.lateAnswerMs;
}

/** Temporal's answer can come after the build is pruned. */
function hasNews({ summary, memory: { steps } }: Version): boolean {
  const times = [summary?.lastCurrentAt, summary?.lastDeactivatedAt, summary?.drainedAt];
  return steps.some(isPlaced) && times.some((at) => at && !steps.some(({ toldAt }) => toldAt === at));
}

/** Brings a version's recorded phases up to date, and corrects the times that Temporal now tells. */
export function recordSteps(scene: Scene, version: Version, watch: Watch): { steps: Step[]; events: KeyedEvent[] } {
  const known = version.memory.steps;
  if (version.dormant ? !hasNews(version) : isChanging(scene, version)) return { steps: known, events: [] };
  let steps = withPresent(scene, version, watch);
  // Missed steps go before the present one, so they wait until that is on record.
  const isWaiting = steps.at(-1)?.phase === 'pending' && version.phase !== 'pending';
  const told = { ...toldSteps(scene, version), ...(isWaiting && { isComplete: false }) };
  const missed = told.steps.filter((step) => {
    const corrected = correct(steps, step);
    steps = corrected ?? steps;
    return corrected === null;
  });
  if (told.isComplete) steps = missed.reduce((all, step) => correct(all, step) ?? insert(all, step), steps);
  if (told.activation) steps = withActivation(steps, told.activation, told.isComplete);
  steps = inOrder(withReplacements(scene, version, steps), scene.now);
  if (known.length === 0) steps = withLikelyEnd(scene, version, steps);
  steps = withMissedRamps(scene, steps, known, watch.knownAt);
  if (told.isComplete) steps = withUnknownStretches(steps, watch.knownAt);
  const events = stepEvents(version, steps);
  const isSame = events.length === 0 && steps.every((step, index) => step.toldAt === known[index]?.toldAt);
  return { steps: isSame ? known : steps.slice(-KEPT_STEPS), events };
}
