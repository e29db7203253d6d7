import type { Health, Phase, Rollout, Severity } from './index';

/** Worst first. */
export const healths = ['critical', 'warning', 'unknown', 'healthy', 'idle'] as const;
/** Worst first. */
export const severities = ['critical', 'warning', 'info'] as const;
/** In the order of a version's life. */
export const phases = ['pending', 'ramping', 'current', 'draining', 'deprecated', 'pruned'] as const;

export function compareHealth(a: Health, b: Health): number {
  return healths.indexOf(a) - healths.indexOf(b);
}

export function compareSeverity(a: Severity, b: Severity): number {
  return severities.indexOf(a) - severities.indexOf(b);
}

export function worstHealth(found: Health[]): Health {
  return healths.find((health) => found.includes(health)) ?? 'idle';
}

export function needsAttention(health: Health): boolean {
  return health === 'critical' || health === 'warning';
}

export function isServing(phase: Phase): boolean {
  return phase === 'current' || phase === 'ramping' || phase === 'draining';
}

export function isRetired(phase: Phase): boolean {
  return phase === 'deprecated' || phase === 'pruned';
}

export function isRollingOut({ state }: Pick<Rollout, 'state'>): boolean {
  return state !== 'none' && state !== 'complete';
}

/** What findings add to a health: a note adds nothing. */
export function healthOfFindings(findings: { severity: Severity }[]): Health[] {
  return findings.flatMap(({ severity }) => (severity === 'info' ? [] : [severity]));
}
