import { type Card, compareFindings, deploymentsHitBy, findingsIn } from '../findings/cards';
import { refKey } from '../observation/ref';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';

/** The work that a problem holds up. */
export interface Harm {
  tasksWaiting: number;
  runsFailing: number;
}

function harmOf(findings: Finding[]): Harm {
  // Several rules, and several builds, can tell of one queue's backlog.
  const backlogs = new Map<string, number>();
  for (const { cluster, namespace, name, taskQueue, tasksWaiting = 0 } of findings) {
    if (tasksWaiting === 0) continue;
    const queue = [cluster, namespace, name, taskQueue].join('/');
    backlogs.set(queue, Math.max(tasksWaiting, backlogs.get(queue) ?? 0));
  }
  return {
    tasksWaiting: [...backlogs.values()].reduce((sum, count) => sum + count, 0),
    runsFailing: findings.reduce((sum, { runsFailing = 0 }) => sum + runsFailing, 0),
  };
}

export interface Measure {
  card: Card;
  harm: Harm;
  weight: number;
  /** How many deployments it hits. */
  reach: number;
  /** The key of each deployment that has more than a note on it, worst first. */
  troubled: string[];
}

/** A card that has not changed is the same object. */
const measures = new WeakMap<Card, Measure>();

export function measure(card: Card): Measure {
  const known = measures.get(card);
  if (known) return known;
  const findings = findingsIn(card);
  const harm = harmOf(findings);
  // Some work is known to wait with no count: Nexus calls, and any in older history.
  const uncounted = findings.some(({ tasksWait, failure }) => tasksWait || failure);
  const troubled = new Set<string>();
  for (const { cluster, namespace, name, severity } of findings)
    if (namespace && name && severity !== 'info') troubled.add(refKey({ cluster, namespace, name }));
  const weight = harm.tasksWaiting + harm.runsFailing || Number(uncounted);
  const measured = { card, harm, weight, reach: deploymentsHitBy(findings).length, troubled: [...troubled] };
  measures.set(card, measured);
  return measured;
}

function compareUrgency({ lead: a }: Card, { lead: b }: Card): number {
  return compareSeverity(a.severity, b.severity) || Number(a.stale) - Number(b.stale);
}

/** By severity, then what is seen now before what is stale, then the work held up, the deployments hit, and age. */
export function byImpact(cards: Card[]): Card[] {
  return cards
    .map(measure)
    .sort(
      (a, b) =>
        compareUrgency(a.card, b.card) ||
        b.weight - a.weight ||
        b.reach - a.reach ||
        compareFindings(a.card.lead, b.card.lead),
    )
    .map(({ card }) => card);
}

/** A problem as live pages follow it. */
export interface SteadyCard extends Card {
  /** It stays the same when another finding takes the lead. */
  key: string;
  /** The most work that it has held up while it was followed. */
  peak: number;
  measured: Measure;
}

const OVERTAKING_FACTOR = 3;

function overtakes(a: SteadyCard, b: SteadyCard): boolean {
  const urgency = compareUrgency(a, b);
  return urgency === 0 ? a.peak > b.peak * OVERTAKING_FACTOR : urgency < 0;
}

/**
 * The order of `before`, changed only where a problem has become clearly worse than the one above it, since backlogs
 * rise and fall with every reading. New problems join in order of impact.
 */
export function inSteadyOrder(cards: Card[], before: SteadyCard[]): SteadyCard[] {
  const changed = new Set(cards);
  const placed = before.map((steady) => (changed.delete(steady.measured.card) ? steady : undefined));
  const placeOf = new Map<string, number>();
  for (const [place, card] of before.entries())
    if (!placed[place]) for (const { id } of findingsIn(card)) placeOf.set(id, place);
  const keys = new Set(before.map(({ key }) => key));
  for (const card of byImpact([...changed])) {
    let place = placed.length;
    for (const { id } of placeOf.size > 0 ? findingsIn(card) : []) {
      const held = placeOf.get(id) ?? place;
      // Of a problem that has split in two, the worse part keeps its place.
      if (held < place && !placed[held]) place = held;
    }
    let key = before[place]?.key ?? card.lead.id;
    while (!before[place] && keys.has(key)) key += '+';
    const measured = measure(card);
    placed[place] = { ...card, key, peak: Math.max(measured.weight, before[place]?.peak ?? 0), measured };
  }
  const ordered: SteadyCard[] = [];
  for (const steady of placed)
    if (steady) ordered.splice(ordered.findLastIndex((above) => !overtakes(steady, above)) + 1, 0, steady);
  return ordered;
}
