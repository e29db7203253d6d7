import { type Card, foldCards } from '../findings/cards';
import { MINUTE } from '../format/time';
import { deploymentRules } from '../rules';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';
import { type Audience, subjectOf } from './audience';
import type { Problem } from './outbox';
import { isGathered, MOST_SINGLY, type Pace, type Sightings, sight } from './pace';

/** For this long after a message on many deployments, one more with the same finding is part of that fault. */
const LATECOMERS_MS = 2 * MINUTE;

const symptoms = new Set(deploymentRules.flatMap(({ explains = [] }) => explains));

export function findingsOfCard({ lead, causes, related }: Card): Finding[] {
  return [lead, ...causes, ...related];
}

function keysOf(card: Card): string[] {
  return [...new Set(findingsOfCard(card).flatMap(({ cards }) => cards))];
}

function groupBy<Item>(items: Item[], keysOfItem: (item: Item) => string[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    for (const key of keysOfItem(item))
      groups
        .set(key, groups.get(key) ?? [])
        .get(key)
        ?.push(item);
  }
  return groups;
}

/** When the last of it was found gone, or null while it lasts. */
export function endOf({ keys }: Problem): number | null {
  return Object.values(keys).reduce(
    (end, goneAt) => (end === null || goneAt === null ? null : Math.max(end, goneAt)),
    0,
  );
}

export function toProblem(card: Card, opening: string, toldAt: number): Problem {
  const { crash: _, ...lead } = card.lead;
  return {
    opening,
    toldAt,
    unheard: false,
    lead: { ...lead, evidence: [], nextSteps: [], links: [], names: [] },
    keys: Object.fromEntries(keysOf(card).map((key) => [key, null])),
    deployments: [...new Set(findingsOfCard(card).map(subjectOf))],
    stale: false,
  };
}

/** A problem goes by its card's keys, which outlast a change of lead, cause or severity. */
export function followProblems(
  told: Problem[],
  audience: Audience,
  { settleMs }: Pace,
  now: number,
): { problems: Problem[]; untold: Card[] } {
  const { cluster, subscription, heard } = audience;
  const isGrave = ({ severity }: Finding): boolean => compareSeverity(severity, subscription.severity) <= 0;
  const cards = foldCards(heard).filter(({ lead }) => isGrave(lead));
  const cardsByKey = groupBy(cards, keysOf);
  const graveByKey = groupBy(
    cluster.findings.filter((each) => each.name && isGrave(each)),
    (each) => each.cards,
  );
  const untold = new Set(cards);

  const problems = told.flatMap((problem): Problem[] => {
    // Of a deployment that is no longer watched, there is no end to tell.
    if (!problem.deployments.some((key) => key === cluster.name || cluster.deployments.has(key))) return [];
    const own = [...new Set(Object.keys(problem.keys).flatMap((key) => cardsByKey.get(key) ?? []))];
    for (const card of own) untold.delete(card);
    const deployments = new Set([...problem.deployments, ...own.flatMap(findingsOfCard).map(subjectOf)]);
    const lingering = Object.keys(problem.keys)
      .flatMap((key) => graveByKey.get(key) ?? [])
      .filter((finding) => deployments.has(subjectOf(finding)));
    const present = [...own.flatMap(findingsOfCard), ...lingering];
    const gone = Object.entries(problem.keys)
      .map(([key, goneAt]) => [key, Math.min(goneAt ?? now, now)] as const)
      .filter(([, goneAt]) => present.length === 0 || now - goneAt <= settleMs);
    return [
      {
        ...problem,
        keys: Object.fromEntries([...gone, ...present.flatMap((finding) => finding.cards.map((key) => [key, null]))]),
        deployments: [...deployments],
        stale: present.length > 0 ? present.every(({ stale }) => stale) : problem.stale,
      },
    ];
  });
  // What cannot be checked is not news: it may be long over.
  return { problems, untold: [...untold].filter((card) => findingsOfCard(card).some(({ stale }) => !stale)) };
}

function awaitsCause(card: Card): boolean {
  const lacksCause = symptoms.has(card.lead.rule) && card.causes.length === 0 && !card.lead.failure;
  return lacksCause || findingsOfCard(card).some(({ crash }) => crash?.unread?.reason === 'pending');
}

/** The cards to tell of now, in one list for each message. */
export function dueOpenings(
  untold: Card[],
  before: Sightings,
  pace: Pace,
  now: number,
): { batches: Card[][]; sightings: Sightings } {
  const sightings = sight(before, untold.flatMap(keysOf), pace, now);
  const ageOf = (card: Card): number =>
    keysOf(card).reduce((age, key) => Math.max(age, now - (sightings.get(key)?.firstAt ?? now)), 0);
  const isReady = (card: Card): boolean => !awaitsCause(card) || ageOf(card) >= pace.causeMs;
  const isDue = isGathered(untold.map(ageOf), pace);
  if (!isDue) return { batches: [], sightings };
  const isMany = untold.length > MOST_SINGLY;
  const batches = isMany ? (untold.some(isReady) ? [untold] : []) : untold.filter(isReady).map((card) => [card]);
  const told = new Set(batches.flat().flatMap(keysOf));
  return { batches, sightings: new Map([...sightings].filter(([key]) => !told.has(key))) };
}

/** The problem of a recent message on many deployments, whose fault this card shares. */
export function joinedBy(problems: Problem[], now: number): (card: Card) => Problem | undefined {
  const recent = problems.filter((problem) => now - problem.toldAt < LATECOMERS_MS && endOf(problem) === null);
  const alike = groupBy(recent, ({ opening, lead }) => [`${opening} ${lead.rule} ${lead.severity}`]);
  const faults = [...alike.values()].filter(({ length }) => length > MOST_SINGLY).flatMap((each) => each.slice(0, 1));
  return ({ lead }) => faults.find((each) => each.lead.rule === lead.rule && each.lead.severity === lead.severity);
}

/** The problems whose end to tell now, in one list for each message. */
export function dueEnds(problems: Problem[], { settleMs }: Pace, now: number): Problem[][] {
  const hasBeenGone = (ms: number) => (problem: Problem) => now - (endOf(problem) ?? Infinity) >= ms;
  // What opened together ends together, but a few that last must not keep the news of the rest back for good.
  const batches = [...groupBy(problems, ({ opening }) => [opening]).values()]
    .filter((group) => group.every(hasBeenGone(settleMs)) || group.some(hasBeenGone(2 * settleMs)))
    .map((group) => group.filter(hasBeenGone(settleMs)));
  return batches.length > MOST_SINGLY ? [batches.flat()] : batches;
}
