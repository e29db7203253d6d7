import type { TrackedFinding } from '../scene/tracked-findings';
import { EVERY_DEPLOYMENT, isRuleIgnored } from '../settings/ignored-rules';
import type { Finding } from '../views';
import type { RuleRecord } from './rule';

/** A platform finding is ignored only when it is so for every deployment that it affects. */
export function isIgnored({ rule, namespace, name, affects }: Finding, patterns: string[]): boolean {
  const own = name === undefined ? affects : [`${namespace}/${name}`];
  return (own?.length ? own : [EVERY_DEPLOYMENT]).every((deployment) => isRuleIgnored(patterns, rule, deployment));
}

export function sameSubject(cause: Finding, symptom: Finding): boolean {
  const agree = (a: string | undefined, b: string | undefined): boolean =>
    a === undefined || b === undefined || a === b;
  return agree(cause.buildId, symptom.buildId) && agree(cause.taskQueue, symptom.taskQueue);
}

/**
 * Makes an ignored finding a note. A cause that was judged without these patterns gives back the severity that it
 * took from an ignored symptom among `others`.
 */
export function lowered(finding: Finding, others: Finding[], patterns: string[], rules: RuleRecord[]): Finding {
  if (isIgnored(finding, patterns)) return { ...finding, severity: 'info' };
  const rule = rules.find(({ id }) => id === finding.rule);
  if (rule?.group !== 'Causes' || finding.severity !== 'critical') return finding;
  const symptoms = others.filter((each) => each.explainedBy.includes(rule.id) && sameSubject(finding, each));
  const counted = symptoms.filter((each) => !isIgnored(each, patterns));
  const keeps = counted.length === symptoms.length || counted.some(({ severity }) => severity === 'critical');
  return keeps ? finding : { ...finding, severity: rule.severity };
}

/** After the tracking, so that it also reaches the findings that are only remembered. */
export function lowerTracked(tracked: TrackedFinding[], patterns: string[], rules: RuleRecord[]): TrackedFinding[] {
  if (patterns.length === 0) return tracked;
  const all = tracked.flatMap(({ finding }) => finding ?? []);
  return tracked.map((each) => ({ ...each, finding: each.finding && lowered(each.finding, all, patterns, rules) }));
}
