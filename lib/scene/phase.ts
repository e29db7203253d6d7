import type { Phase } from '../views';
import type { Routing } from './memory';
import type { VersionFacts } from './scene';

interface PhaseFacts {
  buildId: string;
  isTarget: boolean;
  /** Null when we cannot see its Deployment. */
  hasWorkload: boolean | null;
  /** The status lists it, or Temporal says it has drained. */
  superseded: boolean;
  previous: Phase | null;
}

export function phaseOf(version: PhaseFacts, routing: Routing): Phase {
  const { buildId, previous } = version;
  if (buildId === routing.current) return 'current';
  if (buildId === routing.ramping) return 'ramping';
  if (routing.draining.includes(buildId)) return 'draining';
  if (version.isTarget) return 'pending';
  if (version.hasWorkload === false) return 'pruned';
  if (version.hasWorkload === null) return previous === 'pruned' ? 'pruned' : 'deprecated';
  // The controller creates a Deployment before it writes the status that names its build.
  const isNew = previous === 'pruned' || (!version.superseded && (previous === null || previous === 'pending'));
  return isNew ? 'pending' : 'deprecated';
}

/** The share of new workflows. */
export function trafficOf(phase: Phase, routing: Routing): number {
  if (phase === 'ramping') return routing.percentage;
  return phase === 'current' ? Math.round((100 - routing.percentage) * 100) / 100 : 0;
}

/** "10% of new workflows". */
export function shareOf({ traffic, trafficUnknown }: Pick<VersionFacts, 'traffic' | 'trafficUnknown'>): string {
  return `${trafficUnknown ? 'an unknown share' : `${traffic}%`} of new workflows`;
}
