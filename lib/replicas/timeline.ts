import { named, say } from '../format/sentence';
import { capitalise } from '../format/text';
import { summaryOf } from '../history/event';
import type { DeploymentView, Timeline, TimelineEvent, VersionView } from '../views';
import { phaseSchema } from '../views/common';

function presentPhase(version: VersionView, known: TimelineEvent[], assessedAt: string): TimelineEvent[] {
  const { buildId, phase, phaseSince } = version;
  const percentage = version.trafficUnknown ? null : version.trafficPercentage;
  const last = known.findLast((event) => event.buildId === buildId && phaseSchema.safeParse(event.kind).success);
  const isRamping = phase === 'ramping';
  if (last?.kind === phase && (!isRamping || last.percentage === percentage)) return [];
  const isDated = phaseSince !== null && phaseSince > (last?.at ?? '');
  return [
    {
      at: isDated ? phaseSince : assessedAt,
      kind: phase,
      buildId,
      ...summaryOf(say`${named(buildId)} is ${phase}${isRamping && percentage !== null ? ` at ${percentage}%` : ''}`),
      // Steps before it may be missing, so no duration should be read from it as exact.
      approximate: true,
      momentAt: null,
      ...(isRamping && { percentage }),
    },
  ];
}

/** For when history is not being kept: what is known of it, and the phase that each version is in now. */
export function withPresentPhases(
  known: Timeline,
  view: DeploymentView,
  reason: string,
): Timeline & { incomplete: string } {
  const before = known.events;
  const present = view.versions.toReversed().flatMap((version) => presentPhase(version, before, view.assessedAt));
  return {
    events: [...before, ...present].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    incomplete: capitalise(reason),
  };
}
