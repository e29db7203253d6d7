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

export function findingsIn({ lead, causes, related }: Card): Finding[] {
  return [lead, ...causes, ...related];
}

/** Each deployment that they hit, once, as namespace/name. */
export function deploymentsHitBy(findings: Finding[]): string[] {
  return [
    ...new Set(findings.flatMap(({ namespace, name, affects = [] }) => (name ? `${namespace}/${name}` : affects))),
  ];
}

/** The lead's first. Which finding leads can change while the problem stays the same. */
export function idsIn(card: Card): string[] {
  return findingsIn(card).map(({ id }) => id);
}

/** Among equally severe symptoms, the one that says most leads. */
const leadOrder = ['VersionNotRegistered', 'NoActivePollers', 'NoCurrentVersion'];

function leadRank(finding: Finding): number {
  const rank = leadOrder.indexOf(finding.rule);
  return rank < 0 ? leadOrder.length : rank;
}

export function compareFindings(a: Finding, b: Finding): number {
  return (
    compareSeverity(a.severity, b.severity) ||
    leadRank(a) - leadRank(b) ||
    compareText(a.since, b.since) ||
    compareText(a.id, b.id)
  );
}

/** Each key is followed once, because a shared cause can put a whole fleet on one card. */
function groupByCardKeys(findings: Finding[]): Finding[][] {
  const unfollowed = groupBy(findings, ({ cards }) => cards);
  const ungrouped = new Set(findings);
  const groups: Finding[][] = [];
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

function toCard(group: Finding[]): Card[] {
  const explaining = new Set(group.flatMap((finding) => finding.explainedBy));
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
  return [...new Set([lead, ...related].flatMap(({ owner }) => owner ?? []))];
}

/** Folds findings into one card per problem, worst first. */
export function foldCards(findings: Finding[]): Card[] {
  return groupByCardKeys(findings)
    .flatMap(toCard)
    .sort((a, b) => compareFindings(a.lead, b.lead));
}
