import { compareText } from '../format/text';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';
import { groupBy } from './group-by';

/** One problem: its lead finding, the findings that explain it, and others that belong with it. */
export interface Card {
  lead: Finding;
  causes: Finding[];
  related: Finding[];
}

/** How many of the deployments that a platform finding affects are named on its card. */
export const MOST_AFFECTED = 6;

export function findingsIn({ lead, causes, related }: Card): Finding[] {
  return [lead, ...causes, ...related];
}

/** Each deployment that they hit, once, as namespace/name. */
export function deploymentsHitBy(findings: Finding[]): string[] {
  const hit = new Set<string>();
  for (const { namespace, name, affects = [] } of findings)
    for (const key of name ? [`${namespace}/${name}`] : affects) hit.add(key);
  return [...hit];
}

/** The lead's first. Which finding leads can change while the problem stays the same. */
export function idsIn(card: Card): string[] {
  return findingsIn(card).map(({ id }) => id);
}

/** Among equally severe symptoms, the one that says most leads. */
const leadOrder = ['VersionNotRegistered', 'NoActivePollers', 'NoCurrentVersion'];

type Ranked = Pick<Finding, 'severity' | 'rule' | 'since' | 'id'>;

function leadRank(finding: Ranked): number {
  const rank = leadOrder.indexOf(finding.rule);
  return rank < 0 ? leadOrder.length : rank;
}

export function compareFindings(a: Ranked, b: Ranked): number {
  return (
    compareSeverity(a.severity, b.severity) ||
    leadRank(a) - leadRank(b) ||
    compareText(a.since, b.since) ||
    compareText(a.id, b.id)
  );
}

/** Each key is followed once, because a shared cause can put a whole fleet on one card. */
export function groupByCardKeys<Item extends Pick<Finding, 'cards'>>(findings: Item[]): Item[][] {
  const unfollowed = groupBy(findings, ({ cards }) => cards);
  const ungrouped = new Set(findings);
  const groups: Item[][] = [];
  for (const first of ungrouped) {
    const group = new Set([first]);
    for (const member of group) {
      ungrouped.delete(member);
      for (const key of member.cards) {
        for (const other of unfollowed.get(key) ?? []) group.add(other);
        unfollowed.delete(key);
      }
    }
    groups.push([...group]);
  }
  return groups;
}

/** Of findings that are one problem. */
export function toCard(group: Finding[]): Card[] {
  const explaining = new Set<string>();
  for (const { explainedBy } of group) for (const rule of explainedBy) explaining.add(rule);
  const sorted = group.toSorted(compareFindings);
  const worst = sorted.filter((finding) => finding.severity === sorted[0]?.severity);
  const symptoms = worst.filter((finding) => !explaining.has(finding.rule));
  // Of several dead queues, one where tasks wait speaks for the card.
  const lead =
    symptoms.find(({ rule, tasksWait }) => tasksWait && rule === symptoms[0]?.rule) ?? symptoms[0] ?? worst[0];
  if (!lead) return [];
  const rest = sorted.filter((finding) => finding !== lead);
  const isCause = (finding: Finding): boolean =>
    finding.namespace === lead.namespace && finding.name === lead.name && lead.explainedBy.includes(finding.rule);
  return [{ lead, causes: rest.filter(isCause), related: rest.filter((finding) => !isCause(finding)) }];
}

/** The lead's first. A shared cause puts the deployments of several owners on one card. */
export function ownersOf({ lead, related }: Card): string[] {
  return [...new Set([lead, ...related].map(({ owner }) => owner))].flatMap((owner) => owner ?? []);
}

/** Folds findings into one card per problem, worst first. */
export function foldCards(findings: Finding[]): Card[] {
  return groupByCardKeys(findings)
    .flatMap(toCard)
    .sort((a, b) => compareFindings(a.lead, b.lead));
}
