import { plural } from '../format/text';
import { pageUrl } from '../links/urls';
import { refKey } from '../observation/ref';
import type { DeploymentSummary } from '../views';
import { hasWords, type Match, matcherOf, type RuleName } from './matches';
import { buildsNamedBy, readingsOf } from './pasted';

export interface Hit {
  kind: Match['kind'] | 'Owner' | 'Rule';
  label: string;
  detail: string;
  url: string;
}

export interface Results {
  hits: Hit[];
  /** How many others match. */
  more: number;
}

interface OwnerMatch extends Pick<Match, 'label' | 'fit' | 'loose'> {
  kind: 'Owner';
  count: number;
}

const fits: Match['fit'][] = ['exact', 'part', 'around'];
const kinds: Hit['kind'][] = ['Deployment', 'Owner', 'Finding', 'Build', 'Queue', 'Pod'];
const MOST_HITS = 7;
const MOST_RULES = 3;

/** Lower is better. Each digit outweighs those after it. */
function rankOf(match: Match | OwnerMatch): number {
  const isDeleted = match.kind !== 'Owner' && match.summary.deletedAt !== null;
  const digits = [fits.indexOf(match.fit), Math.min(match.loose, 9), Number(isDeleted), kinds.indexOf(match.kind)];
  return digits.reduce((rank, digit) => rank * 10 + digit);
}

function matchOwners(deployments: DeploymentSummary[], readings: string[][]): OwnerMatch[] {
  const counts = new Map<string, number>();
  for (const { owner, deletedAt } of deployments) {
    if (owner && deletedAt === null) counts.set(owner, (counts.get(owner) ?? 0) + 1);
  }
  return [...counts].flatMap(([label, count]): OwnerMatch[] => {
    const words = readings.find((each) => hasWords([label], each));
    if (!words) return [];
    const isExact = words.join(' ') === label.toLowerCase();
    return [{ kind: 'Owner', label, count, fit: isExact ? 'exact' : 'part', loose: isExact ? 0 : words.length }];
  });
}

function toHit(match: Match | OwnerMatch): Hit {
  const { kind, label } = match;
  if (match.kind === 'Owner') {
    return { kind, label, detail: plural(match.count, 'deployment'), url: pageUrl.fleet({ owner: label }) };
  }
  const { summary, finding } = match;
  const builds = kind === 'Build' ? [label] : kind === 'Pod' ? buildsNamedBy(label, summary) : [finding?.buildId];
  const place =
    kind === 'Deployment'
      ? [summary.cluster, summary.namespace, summary.owner]
      : [finding?.title, refKey(summary), finding?.buildId];
  const detail = [...place, summary.deletedAt && 'deleted'].filter(Boolean).join(' · ');
  return { kind, label, detail, url: pageUrl.subject(summary, builds.length === 1 ? builds[0] : undefined) };
}

/** The best few things in the fleet, then the rules that match. Equally good ones stay in the fleet's order. */
export function searchFleet(deployments: DeploymentSummary[], rules: RuleName[], query: string): Results {
  const readings = readingsOf(query);
  // One letter matches most of what there is, which is too much to sort at every key.
  const byRank = new Map<number, (Match | OwnerMatch)[]>();
  let count = 0;
  const add = (match: Match | OwnerMatch): void => {
    const rank = rankOf(match);
    const peers = byRank.get(rank) ?? [];
    if (peers.length < MOST_HITS) byRank.set(rank, [...peers, match]);
    count += 1;
  };
  const matchesIn = matcherOf(query, rules);
  for (const summary of deployments) matchesIn(summary).forEach(add);
  matchOwners(deployments, readings).forEach(add);

  const best = [...byRank].sort(([a], [b]) => a - b).flatMap(([, matches]) => matches);
  const ruleHits = rules
    .filter((rule) => readings.some((words) => hasWords([rule.id, rule.title, ...rule.aliases], words)))
    .map((rule): Hit => ({ kind: 'Rule', label: rule.id, detail: rule.title, url: pageUrl.rule(rule.id) }));
  const hits = [...best.slice(0, MOST_HITS).map(toHit), ...ruleHits.slice(0, MOST_RULES)];
  return { hits, more: count + ruleHits.length - hits.length };
}
