import type { Card } from '@/lib/findings/cards';
import { twinsOf } from '@/lib/fleet/failures';
import { siblingsOf } from '@/lib/fleet/impacts';
import type { Finding, Link } from '@/lib/views';

function distinct<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

export function linksOf({ lead, causes }: Card): Link[] {
  return distinct(
    [lead, ...causes].flatMap(({ links }) => links),
    ({ url }) => url,
  );
}

export function evidenceOf({ lead, causes }: Card): Finding['evidence'] {
  return distinct(
    [lead, ...causes].flatMap(({ evidence }) => evidence),
    ({ text }) => text,
  );
}

/** The related findings that the card's heading does not already tell of. */
export function othersOf(card: Card): Finding[] {
  const told = [...siblingsOf(card), ...twinsOf(card)];
  return card.related.filter((finding) => !told.includes(finding));
}
