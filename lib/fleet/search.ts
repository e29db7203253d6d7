import { pageUrl } from '../links/urls';
import { refKey } from '../observation/ref';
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

/** The controller names a build's Deployment after it, with hyphens for other signs. A name cut short matches none. */
function buildOfPod(pod: string, { name, builds }: DeploymentSummary): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  const fitting = builds.filter((build) => plain(pod).startsWith(plain(`${name}-${build}-`)));
  return fitting.sort((a, b) => b.length - a.length)[0];
}

/** A hit without its address, which is worked out only for the few that are shown. */
interface Match {
  kind: Hit['kind'];
  label: string;
  summary: DeploymentSummary;
  buildId?: string | undefined;
}

const kindOrder: Hit['kind'][] = ['Deployment', 'Finding', 'Build', 'Queue', 'Pod'];
const MOST_HITS = 7;

function matchesIn(summary: DeploymentSummary, words: string[], rules: RuleName[]): Match[] {
  const where = refKey(summary).toLowerCase();
  const rest = words.filter((word) => !where.includes(word));
  if (rest.length === 0) return [{ kind: 'Deployment', label: summary.name, summary }];
  const named = (kind: Hit['kind'], labels: string[]): Match[] =>
    labels
      .filter((label) => rest.every((word) => label.toLowerCase().includes(word)))
      .filter((label, place) => place < MOST_HITS || label.length === words[0]?.length)
      .map((label) => ({ kind, label, summary }));
  const findings = summary.findings.filter((finding) => hasWords(findingTerms(finding, rules), rest));
  const distinct = new Map(findings.map((finding) => [`${finding.rule} ${finding.buildId}`, finding]));
  return [
    ...[...distinct.values()].map(({ rule, buildId }): Match => ({ kind: 'Finding', label: rule, summary, buildId })),
    ...named('Build', summary.builds),
    ...named(
      'Queue',
      summary.queues.map(({ name }) => name),
    ),
    ...named('Pod', summary.pods),
  ];
}

function toHit({ kind, label, summary, buildId }: Match): Hit {
  const build = kind === 'Build' ? label : kind === 'Pod' ? buildOfPod(label, summary) : buildId;
  const place =
    kind === 'Deployment'
      ? [summary.cluster, summary.namespace, summary.deletedAt && 'deleted']
      : [refKey(summary), buildId];
  return { kind, label, detail: place.filter(Boolean).join(' · '), url: pageUrl.subject(summary, build) };
}

/** The best few things in the fleet, then the rules that match. It runs at every key, over every build on record. */
export function searchFleet(deployments: DeploymentSummary[], rules: RuleName[], query: string): Hit[] {
  const words = searchWords(query);
  if (words.length === 0) return [];
  const exact = words.join(' ');
  const ranks: Match[][] = [[], ...kindOrder.map(() => [])];
  for (const summary of deployments) {
    for (const match of matchesIn(summary, words, rules)) {
      const rank = ranks[match.label.toLowerCase() === exact ? 0 : 1 + kindOrder.indexOf(match.kind)];
      if (rank && rank.length < MOST_HITS) rank.push(match);
    }
  }
  const ruleHits = rules
    .filter((rule) => hasWords([rule.id, rule.title, ...rule.aliases], words))
    .map((rule): Hit => ({ kind: 'Rule', label: rule.id, detail: rule.title, url: pageUrl.rule(rule.id) }));
  return [...ranks.flat().slice(0, MOST_HITS).map(toHit), ...ruleHits.slice(0, 3)];
}
