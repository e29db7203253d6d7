import { named, type Phrase, say } from '../format/sentence';
import { iso } from '../format/time';
import type { Step } from '../scene/memory';
import type { Version } from '../scene/scene';
import { type KeyedEvent, summaryOf } from './event';

function describeStep(
  { phase, percentage, timing }: Step,
  { buildId, workload, isTarget }: Version,
  before: Step | undefined,
): Phrase {
  // A WorkerDeployment that is created anew may find the routing as it was.
  if (before?.phase === 'pruned' && timing !== 'told' && (phase === 'current' || phase === 'draining')) {
    return say`${named(buildId)} is back, and is ${phase}`;
  }
  switch (phase) {
    case 'pending':
      if (!before && !workload && !isTarget) return say`${named(buildId)} first appears in Temporal`;
      return before ? say`${named(buildId)} is the target again` : say`${named(buildId)} is the new target`;
    case 'ramping':
      if (percentage !== null) return say`${named(buildId)} ramps to ${percentage}%`;
      return timing === 'told'
        ? say`${named(buildId)} starts to ramp; Temporal no longer knows at what share`
        : say`${named(buildId)} is ramping; the status does not say at what share`;
    case 'current':
      return say`${named(buildId)} becomes current`;
    case 'draining':
      return say`${named(buildId)} starts draining`;
    case 'deprecated':
      return before?.phase === 'pending' && timing !== 'told'
        ? say`${named(buildId)} is superseded before promotion`
        : say`${named(buildId)} has drained`;
    case 'pruned':
      return say`${named(buildId)} is pruned: its Deployment is gone`;
  }
}

function eventsOf(step: Step, version: Version, before: Step | undefined): KeyedEvent[] {
  const { buildId } = version;
  const event = {
    at: iso(step.at),
    kind: step.phase,
    buildId,
    ...summaryOf(describeStep(step, version, before)),
    approximate: step.timing === 'approximate',
    ...(step.phase === 'ramping' && { percentage: step.percentage }),
  };
  const entry = { key: `step/${buildId}/${step.serial}`, event };
  if (!step.unknown) return [entry];
  const { sinceAt, isActivation } = step.unknown;
  const summary = isActivation
    ? say`${named(buildId)} first gets new workflows; Temporal no longer tells its steps in this stretch`
    : say`Temporal no longer tells the steps of ${named(buildId)} in this stretch`;
  const stretch = {
    at: iso(Math.min(sinceAt, step.at - 1)),
    kind: 'unknown-stretch' as const,
    buildId,
    ...summaryOf(summary),
    approximate: !isActivation,
    until: event.at,
  };
  return [{ key: `unknown/${buildId}/${step.serial}`, event: stretch }, entry];
}

/** The events of the steps that are new, or that differ from the ones in the version's memory. */
export function stepEvents(version: Version, steps: Step[]): KeyedEvent[] {
  const { steps: known } = version.memory;
  const shown = (step: Step | undefined): string =>
    JSON.stringify(step && [step.at, step.timing, step.percentage, step.unknown?.sinceAt]);
  return steps.flatMap((step, index) => {
    const place = known.findIndex(({ serial }) => serial === step.serial);
    const before = steps[index - 1];
    // A step's sentence can depend on the one before it.
    const isKnown = shown(known[place]) === shown(step) && known[place - 1]?.serial === before?.serial;
    return isKnown ? [] : eventsOf(step, version, before);
  });
}
