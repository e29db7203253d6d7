import { type Card, findingsIn, foldCards, groupByCardKeys, toCard } from '../findings/cards';
import type { DeploymentSummary, Finding } from '../views';

/** A card as it would be with no other deployment, and the keys by which it can join others. */
interface Part {
  card: Card;
  cards: string[];
}

/** A summary that has not changed is the same object, and so is a platform finding until its cluster is judged again. */
const folded = new WeakMap<DeploymentSummary | Finding, Part[]>();

function partsOf(source: DeploymentSummary | Finding, findings: Finding[]): Part[] {
  const known = folded.get(source);
  if (known) return known;
  const parts = foldCards(findings).map((card) => ({
    card,
    cards: [...new Set(findingsIn(card).flatMap(({ cards }) => cards))],
  }));
  folded.set(source, parts);
  return parts;
}

/** By the first of the cards that were joined. */
const joined = new WeakMap<Card, { parts: Part[]; cards: Card[] }>();

function join(parts: Part[]): Card[] {
  const [first] = parts;
  const known = first && joined.get(first.card);
  if (known?.parts.length === parts.length && known.parts.every(({ card }, place) => card === parts[place]?.card))
    return known.cards;
  const findings = new Map<string, Finding>();
  for (const { card } of parts) for (const finding of findingsIn(card)) findings.set(finding.id, finding);
  const cards = toCard([...findings.values()]);
  if (first) joined.set(first.card, { parts, cards });
  return cards;
}

/** The cards of these deployments and platform findings, in no order. Only what has changed is folded anew. */
export function foldFleet(deployments: DeploymentSummary[], platform: Finding[]): Card[] {
  const parts = platform.flatMap((finding) => partsOf(finding, [finding]));
  for (const summary of deployments) {
    if (summary.deletedAt !== null || summary.findings.length === 0) continue;
    parts.push(...partsOf(summary, summary.findings));
  }
  const isShared = new Map<string, boolean>();
  for (const { cards } of parts) for (const key of cards) isShared.set(key, isShared.has(key));
  const alone: Card[] = [];
  const joining: Part[] = [];
  for (const part of parts) {
    const cards = part.cards.filter((key) => isShared.get(key));
    if (cards.length === 0) alone.push(part.card);
    else joining.push({ card: part.card, cards });
  }
  return alone.concat(groupByCardKeys(joining).flatMap(join));
}
