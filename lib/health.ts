import type { Health, Phase, Rollout, Severity } from './views';

const worstFirst: Health[] = ['critical', 'warning', 'unknown', 'healthy', 'idle'];
const severestFirst: Severity[] = ['critical', 'warning', 'info'];

export function compareHealth(a: Health, b: Health): number {
  return worstFirst.indexOf(a) - worstFirst.indexOf(b);
}

export function compareSeverity(a: Severity, b: Severity): number {
  return severestFirst.indexOf(a) - severestFirst.indexOf(b);
}

export function worstHealth(healths: Health[]): Health {
  return worstFirst.find((health) => healths.includes(health)) ?? 'idle';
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
