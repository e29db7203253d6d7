import { named, type Phrase, say } from '../format/sentence';
import { iso, SECOND } from '../format/time';
import type { Step } from '../scene/memory';
import type { Scene, Version } from '../scene/scene';
import type { Phase } from '../views';
import { phaseSchema } from '../views/common';
import { isRetired } from '../views/health';
import { type KeyedEvent, summaryOf } from './event';

const KEPT_STEPS = 30;

function rank(phase: Phase): number {
  return phaseSchema.options.indexOf(phase);
}

/** When Temporal or Kubernetes says the version last entered the phase. */
function toldTime(scene: Scene, { summary, reported, workload, memory }: Version, phase: Phase): number | null {
  switch (phase) {
    case 'pending':
      // A build that comes back is pending from its new Deployment on, if it gets one.
      if (memory.steps.some((step) => step.phase !== 'pending')) return workload?.createdAt ?? null;
      return workload || summary ? Math.min(workload?.createdAt ?? scene.now, summary?.createdAt ?? scene.now) : null;
    case 'ramping':
      return scene.routing.rampChangedAt;
    case 'current':
      return summary?.lastCurrentAt ?? null;
    case 'draining':
      return summary?.lastDeactivatedAt ?? null;
    case 'deprecated':
      return summary?.drainedAt ?? reported?.drainedAt ?? null;
    case 'pruned':
      return null;
  }
}

type NewStep = Omit<Step, 'serial'>;

/** The phases between the last one recorded and the present one that Temporal's summary still knows. */
function missedSteps(scene: Scene, version: Version, last: Step | undefined): NewStep[] {
  const { firstActivatedAt = null, lastCurrentAt = null } = version.summary ?? {};
  // Temporal keeps only when it first had traffic: that was a ramp, unless it became current at that moment.
  const laterAt = version.phase === 'ramping' ? scene.routing.rampChangedAt : lastCurrentAt;
  const rampedAt = Math.abs((laterAt ?? 0) - (firstActivatedAt ?? 0)) < SECOND ? null : firstActivatedAt;
  const cameBack = version.phase === 'pending' && !last && firstActivatedAt !== null;
  const precedes = (phase: Phase): boolean =>
    phase === 'ramping' && version.phase === 'ramping' ? laterAt !== null : rank(phase) < rank(version.phase);
  return phaseSchema.options
    .filter((phase) => rank(phase) > (last ? rank(last.phase) : -1) && (cameBack || precedes(phase)))
    .flatMap((phase): NewStep[] => {
      const at = phase === 'ramping' ? rampedAt : toldTime(scene, version, phase);
      return at !== null && at >= (last?.at ?? 0) ? [{ phase, percentage: null, at, timing: 'told' }] : [];
    });
}

/** For a change that nobody timed. A version first seen already retired most likely went when it was due to. */
function guessTime({ now, resource, versions }: Scene, version: Version, last: NewStep | undefined): number {
  if (!isRetired(version.phase) || !last || version.memory.steps.length > 0) return now;
  if (last.phase === 'pending') return versions[versions.indexOf(version) - 1]?.memory.bornAt ?? now;
  return version.phase === 'pruned'
    ? last.at + (resource?.scaledownDelayMs ?? 0) + (resource?.deleteDelayMs ?? 0)
    : now;
}

/** A told time counts if it is not from an earlier spell. The status cuts its times to the second. */
function toldSince(scene: Scene, version: Version, before: NewStep | undefined): number | null {
  const at = toldTime(scene, version, version.phase);
  const floor = before?.at ?? 0;
  return at !== null && at > floor - SECOND ? Math.max(floor, Math.min(at, scene.now)) : null;
}

function describeStep(
  { phase, percentage }: Step,
  { buildId, workload, isTarget, trafficUnknown }: Version,
  before: Step | undefined,
): Phrase {
  switch (phase) {
    case 'pending':
      if (!before && !workload && !isTarget) return say`${named(buildId)} first appears in Temporal`;
      return before ? say`${named(buildId)} is the target again` : say`${named(buildId)} is the new target`;
    case 'ramping':
      if (trafficUnknown) return say`${named(buildId)} is ramping; the status does not say at what share`;
      return percentage === null
        ? say`${named(buildId)} first got new workflows; Temporal no longer knows what share`
        : say`${named(buildId)} ramps to ${percentage}%`;
    case 'current':
      return say`${named(buildId)} becomes current`;
    case 'draining':
      return say`${named(buildId)} starts draining`;
    case 'deprecated':
      return before?.phase === 'pending'
        ? say`${named(buildId)} is superseded before promotion`
        : say`${named(buildId)} has drained`;
    case 'pruned':
      return say`${named(buildId)} is pruned: its Deployment is gone`;
  }
}

function advance(scene: Scene, version: Version, watched: boolean): Step[] {
  const { steps } = version.memory;
  const last = steps.at(-1);
  const percentage = version.phase === 'ramping' && !version.trafficUnknown ? version.traffic : null;
  if (last?.phase === version.phase && last.percentage === percentage) {
    // The status is often first with a change, with no time or one cut to the second. Temporal then gives the exact one.
    const at = toldSince(scene, version, steps.at(-2));
    if (at === null || at >= last.at + SECOND) return steps;
    const isBetter = last.timing !== 'told' || (last.at % SECOND === 0 && at > last.at);
    return isBetter ? [...steps.slice(0, -1), { ...last, at, timing: 'told' }] : steps;
  }
  const missed = missedSteps(scene, version, last);
  const before = missed.at(-1) ?? last;
  const told = toldSince(scene, version, before);
  const sawIt = watched && missed.length === 0;
  const present: NewStep = {
    phase: version.phase,
    percentage,
    at: told ?? guessTime(scene, version, before),
    timing: told === null ? (sawIt ? 'seen' : 'approximate') : 'told',
  };
  const all = [...steps];
  for (const step of [...missed, present]) {
    const prior = all.at(-1);
    all.push({ ...step, at: Math.max(Math.min(step.at, scene.now), prior?.at ?? 0), serial: (prior?.serial ?? 0) + 1 });
  }
  return all;
}

/** Brings a version's recorded phases up to date. `watched` is false when the change may have happened unseen. */
export function recordSteps(scene: Scene, version: Version, watched: boolean): { steps: Step[]; events: KeyedEvent[] } {
  const { buildId, memory } = version;
  const steps = advance(scene, version, watched);
  const events = steps.flatMap((step, index): KeyedEvent[] => {
    if (memory.steps.includes(step)) return [];
    const event = {
      at: iso(step.at),
      kind: step.phase,
      buildId,
      ...summaryOf(describeStep(step, version, steps[index - 1])),
      approximate: step.timing === 'approximate',
      ...(step.phase === 'ramping' && { percentage: step.percentage }),
    };
    return [{ key: `step/${buildId}/${step.serial}`, event }];
  });
  return { steps: steps.slice(-KEPT_STEPS), events };
}
