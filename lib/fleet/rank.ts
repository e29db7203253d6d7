import { type Card, compareFindings, deploymentsHitBy, findingsIn, idsIn } from '../findings/cards';
import { compareSeverity } from '../views/health';

/** The work that a problem holds up. */
export interface Harm {
  tasksWaiting: number;
  runsFailing: number;
}

export function harmOf(card: Card): Harm {
  const findings = findingsIn(card);
  // Several rules, and several builds, can tell of one queue's backlog.
  const backlogs = new Map<string, number>();
  for (const { cluster, namespace, name, taskQueue, tasksWaiting = 0 } of findings) {
    const queue = [cluster, namespace, name, taskQueue].join('/');
    backlogs.set(queue, Math.max(tasksWaiting, backlogs.get(queue) ?? 0));
  }
  return {
    tasksWaiting: [...backlogs.values()].reduce((sum, count) => sum + count, 0),
    runsFailing: findings.reduce((sum, { runsFailing = 0 }) => sum + runsFailing, 0),
  };
}

/** Some work is known to wait with no count: Nexus calls, and any in older history. */
function weightOf(card: Card): number {
  const { tasksWaiting, runsFailing } = harmOf(card);
  return tasksWaiting + runsFailing || Number(findingsIn(card).some(({ tasksWait, failure }) => tasksWait || failure));
}

/** How many deployments it hits. */
export function reachOf(card: Card): number {
  return deploymentsHitBy(findingsIn(card)).length;
}

function compareUrgency({ lead: a }: Card, { lead: b }: Card): number {
  return compareSeverity(a.severity, b.severity) || Number(a.stale) - Number(b.stale);
}

/** By severity, then what is seen now before what is stale, then the work held up, the deployments hit, and age. */
export function byImpact(cards: Card[]): Card[] {
  return cards
    .map((card) => ({ card, weight: weightOf(card), reach: reachOf(card) }))
    .sort(
      (a, b) =>
        compareUrgency(a.card, b.card) ||
        b.weight - a.weight ||
        b.reach - a.reach ||
        compareFindings(a.card.lead, b.card.lead),
    )
    .map(({ card }) => card);
}

/** A problem as a live page follows it. */
export interface SteadyCard extends Card {
  /** It stays the same when another finding takes the lead. */
  key: string;
  /** The most work that it has held up while it was followed. */
  peak: number;
}

const OVERTAKING_FACTOR = 3;

function overtakes(a: SteadyCard, b: SteadyCard): boolean {
  const urgency = compareUrgency(a, b);
  return urgency === 0 ? a.peak > b.peak * OVERTAKING_FACTOR : urgency < 0;
}

/**
 * The order of `before`, changed only where a problem has become clearly worse than the one above it, since backlogs
 * rise and fall with every reading. `cards` are in order of impact.
 */
export function inSteadyOrder(cards: Card[], before: SteadyCard[]): SteadyCard[] {
  const placeOf = new Map(before.flatMap((card, place) => idsIn(card).map((id) => [id, place] as const)));
  const taken = new Set<number>();
  const placed = cards.map((card) => {
    // Of a problem that has split in two, the worse part keeps its place.
    const free = idsIn(card)
      .flatMap((id) => placeOf.get(id) ?? [])
      .filter((each) => !taken.has(each));
    const place = Math.min(before.length, ...free);
    taken.add(place);
    return { card, place };
  });
  const keys = new Set(before.map(({ key }) => key));
  const ordered: SteadyCard[] = [];
  for (const { card, place } of placed.sort((a, b) => a.place - b.place)) {
    let key = before[place]?.key ?? card.lead.id;
    while (!before[place] && keys.has(key)) key += '+';
    const steady = { ...card, key, peak: Math.max(weightOf(card), before[place]?.peak ?? 0) };
    ordered.splice(ordered.findLastIndex((above) => !overtakes(steady, above)) + 1, 0, steady);
  }
  return ordered;
}
