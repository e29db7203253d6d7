import { SECOND } from '../format/time';
import type { RoutingReading, VersionSummary } from '../observation';
import { changeTime, isUpToDate } from '../scene/routing-order';
import type { Scene, Version } from '../scene/scene';
import type { Phase } from '../views';

/** A step as Temporal tells it, itself or through the status. */
export interface ToldStep {
  phase: Phase;
  percentage: number | null;
  at: number;
}

export interface Told {
  /** Oldest first, but for the start of a ramp, which comes after the step that has a share. */
  steps: ToldStep[];
  /** When it first had traffic, if that was before the steps. Temporal does not say whether as a ramp or as current. */
  activation: { at: number; isRamp: boolean } | null;
  /** It leads up to the present routing. Otherwise it can date the steps on record, but not add any. */
  isComplete: boolean;
}

/** Whether another build was current at that time, so that this one can only have got a ramp. */
function hadRival(at: number, { current, versions }: RoutingReading): boolean {
  // Traffic that ended with no promotion was a later ramp, which hides when the build stopped being current.
  const isPromotion = (endedAt: number): boolean => versions.some(({ lastCurrentAt }) => lastCurrentAt === endedAt);
  return versions.some(({ buildId, lastCurrentAt, lastDeactivatedAt: endedAt }) => {
    if (lastCurrentAt === null || lastCurrentAt > at) return false;
    return buildId === current || (endedAt !== null && endedAt > at + SECOND && isPromotion(endedAt));
  });
}

function wasRamp({ resource }: Scene, summary: VersionSummary, at: number, reading: RoutingReading): boolean {
  // Older servers forget `lastCurrentAt` when a version is replaced.
  const keepsLastCurrent = reading.versions.some((each) => each.lastCurrentAt && each.lastDeactivatedAt);
  if (summary.lastCurrentAt === null && keepsLastCurrent) return true;
  // A promotion that failed halfway also leaves an early first activation.
  return resource?.strategy !== 'AllAtOnce' && hadRival(at, reading);
}

export function toldSteps(scene: Scene, { buildId, phase, summary, reported, traffic, trafficUnknown }: Version): Told {
  const { routing } = scene;
  const reading = scene.temporal?.routing ?? null;
  const isComplete = reading !== null && isUpToDate(reading, routing);
  const steps: ToldStep[] = [];
  const tell = (told: Phase, at: number | null | undefined, percentage: number | null = null): void => {
    if (at != null && !steps.some((step) => step.phase === told && step.at === at)) {
      steps.push({ phase: told, percentage, at });
    }
  };
  if (phase === 'ramping' && !trafficUnknown) tell('ramping', routing.rampChangedAt, traffic);
  // The status can be of an earlier spell, so its time counts only for the phase that the version is in.
  const drainedAt = summary?.drainedAt ?? (phase === 'deprecated' ? reported?.drainedAt : null);
  // Without a stamp, nothing says which spell the times in an older reading are of.
  if (!reading || !summary || (!isComplete && routing.stampAt === undefined)) {
    tell('deprecated', drainedAt);
    return { steps, activation: null, isComplete };
  }
  const routedAt = Math.max(changeTime(reading), routing.stampAt ?? 0);
  const ifRouted = (at: number | null): number | null => (at !== null && at <= routedAt ? at : null);
  if (reading.ramping === buildId) tell('ramping', reading.rampChangedAt, reading.rampPercentage);
  if (reading.current === buildId) tell('current', reading.currentChangedAt ?? summary.lastCurrentAt);
  else tell('current', ifRouted(summary.lastCurrentAt));
  tell('draining', ifRouted(summary.lastDeactivatedAt));
  tell('deprecated', drainedAt);
  steps.sort((a, b) => a.at - b.at);
  if (reading.ramping === buildId) tell('ramping', reading.rampingChangedAt);

  const at = ifRouted(summary.firstActivatedAt);
  const isEarlier = at !== null && steps.every((step) => step.phase === 'draining' || step.at - at >= SECOND);
  return { steps, activation: isEarlier ? { at, isRamp: wasRamp(scene, summary, at, reading) } : null, isComplete };
}

/** When a build that was current at `afterAt` was replaced, if just one other has been current since. */
export function replacedAt({ temporal, versions }: Scene, buildId: string, afterAt: number): number | null {
  // Temporal has no record of a deleted version, which may have been the one.
  if (versions.some(({ summary, memory }) => !summary && (memory.steps.at(-1)?.at ?? Infinity) > afterAt)) return null;
  const reading = temporal?.routing;
  const others = reading?.versions.filter((each) => each.buildId !== buildId && (each.lastCurrentAt ?? 0) > afterAt);
  const at = others?.length === 1 ? (others[0]?.lastCurrentAt ?? null) : null;
  return reading && at !== null && at <= changeTime(reading) ? at : null;
}
