import { type Card, findingsIn, foldCards } from '../findings/cards';
import { groupBy } from '../findings/group-by';
import { MINUTE } from '../format/time';
import { deploymentRules } from '../rules';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';
import { type Audience, subjectOf } from './audience';
import type { Problem } from './outbox';
import { isGathered, MOST_SINGLY, type Pace, type Sightings, sight } from './pace';

/** For this long after a message on many deployments, one more with the same cause is part of that fault. */
const LATECOMERS_MS = 2 * MINUTE;

const symptoms = new Set(deploymentRules.flatMap(({ explains = [] }) => explains));

function keysOf(card: Card): string[] {
  return [...new Set(findingsIn(card).flatMap(({ cards }) => cards))];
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
    cause: card.causes[0]?.title,
    keys: Object.fromEntries(keysOf(card).map((key) => [key, null])),
    deployments: [...new Set(findingsIn(card).map(subjectOf))],
    stale: false,
  };
}

/** A problem goes by its card's keys, which outlast a change of lead or cause. */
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
  const followed = new Set<Card>();

  // Of problems that have become one card, the gravest stands for it.
  const gravestFirst = told.toSorted(
    (a, b) => compareSeverity(a.lead.severity, b.lead.severity) || Number(a.unheard) - Number(b.unheard),
  );
  const problems = gravestFirst.flatMap((problem): Problem[] => {
    // Of a deployment that is no longer watched, there is no end to tell.
    if (!problem.deployments.some((key) => key === cluster.name || cluster.deployments.has(key))) return [];
    const own = [...new Set(Object.keys(problem.keys).flatMap((key) => cardsByKey.get(key) ?? []))];
    if (own.length > 0 && own.every((card) => followed.has(card))) return [];
    for (const card of own) {
      followed.add(card);
      // A warning must not stand for the outage that it has become.
      if (problem.lead.severity === 'critical' || card.lead.severity !== 'critical') untold.delete(card);
    }
    const deployments = new Set([...problem.deployments, ...own.flatMap(findingsIn).map(subjectOf)]);
    const lingering = Object.keys(problem.keys)
      .flatMap((key) => graveByKey.get(key) ?? [])
      .filter((finding) => deployments.has(subjectOf(finding)));
    const present = [...own.flatMap(findingsIn), ...lingering];
    const gone = Object.entries(problem.keys)
      .map(([key, goneAt]) => [key, Math.min(goneAt ?? now, now)] as const)
      .filter(([, goneAt]) => present.length === 0 || now - goneAt <= settleMs);
    return [
      {
        ...problem,
        cause: problem.cause ?? own[0]?.causes[0]?.title,
        keys: Object.fromEntries([...gone, ...present.flatMap((finding) => finding.cards.map((key) => [key, null]))]),
        deployments: [...deployments],
        stale: present.length > 0 ? present.every(({ stale }) => stale) : problem.stale,
      },
    ];
  });
  // What cannot be checked is not news: it may be long over.
  return { problems, untold: [...untold].filter((card) => findingsIn(card).some(({ stale }) => !stale)) };
}

function awaitsCause(card: Card): boolean {
  const lacksCause = symptoms.has(card.lead.rule) && card.causes.length === 0 && !card.lead.failure;
  return lacksCause || findingsIn(card).some(({ crash }) => crash?.unread?.reason === 'pending');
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

/**
 * The problem of a recent message on many deployments, whose fault this card shares.
 * Most outages have the same symptom, so the cause must match too, and the message must have named the card's team.
 */
export function joinedBy(problems: Problem[], now: number): (card: Card) => Problem | undefined {
  const recent = problems.filter((each) => now - each.toldAt < LATECOMERS_MS && !each.unheard && endOf(each) === null);
  const kindOf = ({ rule, severity }: Finding, cause: string | undefined): string => `${rule} ${severity} ${cause}`;
  const alike = groupBy(recent, ({ opening, lead, cause }) => [`${opening} ${kindOf(lead, cause)}`]);
  const faults = [...alike.values()].filter(({ length }) => length > MOST_SINGLY).flatMap((each) => each.slice(0, 1));
  const teams = new Set(recent.map(({ opening, lead }) => `${opening} ${lead.owner}`));
  return ({ lead, causes }) =>
    faults.find(
      (each) =>
        kindOf(each.lead, each.cause) === kindOf(lead, causes[0]?.title) && teams.has(`${each.opening} ${lead.owner}`),
    );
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
