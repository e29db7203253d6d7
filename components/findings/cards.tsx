import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import type { Card } from '@/lib/findings/cards';
import { FindingCard } from './finding-card';

export function Cards({ cards }: { cards: Card[] }): ReactNode {
  const [shown, more] = useCapped(cards, 20, 'problems');
  if (cards.length === 0) return null;
  return (
    <section aria-label="Findings" className="grid grid-cols-1 gap-3">
      {shown.map((card) => (
        <FindingCard key={card.lead.id} card={card} />
      ))}
      {more}
    </section>
  );
}
