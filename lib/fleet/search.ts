import { refKey } from '../ref';
import { pageUrl } from '../urls';
import type { DeploymentSummary, Finding } from '../views';

/** As much of the rule reference as the browser needs. */
export interface RuleName {
  id: string;
  title: string;
  aliases: string[];
}

export interface Hit {
  kind: 'Deployment' | 'Build' | 'Queue' | 'Pod' | 'Finding' | 'Rule';
  label: string;
  detail: string;
  url: string;
}

export function searchWords(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

export function hasWords(texts: string[], words: string[]): boolean {
  const text = texts.join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

export function findingTerms(finding: Finding, rules: RuleName[]): string[] {
  return [finding.rule, ...(rules.find((rule) => rule.id === finding.rule)?.aliases ?? [])];
}

export function summaryTerms(summary: DeploymentSummary, rules: RuleName[]): string[] {
  return [
    refKey(summary),
    ...summary.builds,
    ...summary.queues.map((queue) => queue.name),
    ...summary.pods,
    ...summary.findings.flatMap((finding) => findingTerms(finding, rules)),
  ];
}

function hitsIn(summary: DeploymentSummary, words: string[], rules: RuleName[]): Hit[] {
  const where = refKey(summary);
  const url = pageUrl.deployment(summary);
  if (hasWords([where], words)) {
    const detail = `${summary.cluster} · ${summary.namespace}${summary.deletedAt ? ' · deleted' : ''}`;
    return [{ kind: 'Deployment', label: summary.name, detail, url }];
  }
  const matches = (...terms: string[]): boolean => hasWords([where, ...terms], words);
  const hit = (kind: Hit['kind'], label: string, buildId?: string): Hit => ({
    kind,
    label,
    detail: buildId && kind === 'Finding' ? `${where} · ${buildId}` : where,
    url: buildId ? pageUrl.version(summary, buildId) : url,
  });
  return [
    ...summary.findings
      .filter((finding) => matches(...findingTerms(finding, rules)))
      .map((finding) => hit('Finding', finding.rule, finding.buildId)),
    ...summary.builds.filter((build) => matches(build)).map((build) => hit('Build', build, build)),
    ...summary.queues.filter((queue) => matches(queue.name)).map((queue) => hit('Queue', queue.name)),
    ...summary.pods.filter((pod) => matches(pod)).map((pod) => hit('Pod', pod)),
  ];
}

const kindOrder: Hit['kind'][] = ['Deployment', 'Finding', 'Build', 'Queue', 'Pod'];

/** The best few things in the fleet, then the rules that match. */
export function searchFleet(deployments: DeploymentSummary[], rules: RuleName[], query: string): Hit[] {
  const words = searchWords(query);
  if (words.length === 0) return [];
  const rank = (hit: Hit): number => (hit.label.toLowerCase() === words.join(' ') ? -1 : kindOrder.indexOf(hit.kind));
  const hits = deployments.flatMap((summary) => hitsIn(summary, words, rules));
  const distinct = new Map(hits.map((hit) => [`${hit.kind} ${hit.label} ${hit.url}`, hit]));
  const ruleHits = rules
    .filter((rule) => hasWords([rule.id, rule.title, ...rule.aliases], words))
    .map((rule): Hit => ({ kind: 'Rule', label: rule.id, detail: rule.title, url: pageUrl.rule(rule.id) }));
  return [...[...distinct.values()].sort((a, b) => rank(a) - rank(b)).slice(0, 7), ...ruleHits.slice(0, 3)];
}
