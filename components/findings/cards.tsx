import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import type { Card } from '@/lib/findings/cards';
import { FindingCard } from './finding-card';

/** More open outages than these would push each other, and the fleet, off the screen. */
const MOST_OPEN = 2;

export function Cards({ cards }: { cards: Card[] }): ReactNode {
  const [shown, more] = useCapped(cards, 20, 'problems');
  if (cards.length === 0) return null;
  return (
    <section aria-label="Findings" className="grid grid-cols-1 gap-3">
      {shown.map((card, place) => (
        <FindingCard key={card.lead.id} card={card} hasRoom={place < MOST_OPEN} />
      ))}
      {more}
    </section>
  );
}
