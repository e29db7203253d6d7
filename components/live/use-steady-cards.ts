import { useState } from 'react';
import type { Card } from '@/lib/findings/cards';
import { inSteadyOrder, type SteadyCard } from '@/lib/fleet/rank';

/** `cards` must keep its identity from one drawing to the next. A new `subject`, such as another filter, starts afresh. */
export function useSteadyCards(cards: Card[], subject = ''): SteadyCard[] {
  const [last, setLast] = useState(() => ({ cards, subject, steady: inSteadyOrder(cards, []) }));
  if (last.cards === cards && last.subject === subject) return last.steady;
  const steady = inSteadyOrder(cards, last.subject === subject ? last.steady : []);
  setLast({ cards, subject, steady });
  return steady;
}
