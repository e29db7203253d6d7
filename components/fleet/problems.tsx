import { useSearchParams } from 'next/navigation';
import { Fragment, type ReactNode } from 'react';
import { isUnfolded, useUnfolded } from '@/components/live/url-state';
import { idsIn } from '@/lib/findings/cards';
import type { SteadyCard } from '@/lib/fleet/rank';
import { plural } from '@/lib/format/text';
import { Problem } from './problem';

/** With more than these, a 1080p screen would show no deployment. */
const MOST_PROBLEMS = 10;
const MOST_NOTES = 3;
/** More than these are a long way to the table, on a phone or by keyboard. */
const FEW_PROBLEMS = 4;

const borders = { critical: 'border-critical', warning: 'border-warning', info: 'bg-transparent' };

interface Props {
  cards: SteadyCard[];
  /** Leads to the table, if there is one. */
  onSkip?: () => void;
}

export function Problems({ cards, onSkip }: Props): ReactNode {
  const query = useSearchParams();
  const [showsAll, toggle] = useUnfolded('problems');
  const [worst] = cards;
  if (!worst) return null;
  const { severity, rule, stale } = worst.lead;
  const most = Math.min(MOST_PROBLEMS, cards.filter(({ lead }) => lead.severity !== 'info').length + MOST_NOTES);
  const shown = cards.filter((card, place) => showsAll || place < most || isUnfolded(query, 'details', ...idsIn(card)));
  const critical = cards.filter((card, place) => place >= most && card.lead.severity === 'critical').length;
  // A source that cannot be read is only a note at first, but its steps name the flag that mends it.
  const opensWorst = severity !== 'info' || rule === 'SourceUnavailable';
  return (
    <section
      aria-label="Findings"
      className={`panel grid grid-cols-1 gap-x-4 py-0.5 lg:grid-cols-[auto_fit-content(26%)_minmax(0,1fr)_auto_auto] ${borders[severity]} ${stale ? 'border-dashed' : ''}`}
    >
      {shown.map((card) => (
        <Fragment key={card.key}>
          <Problem card={card} isWorst={card === worst && opensWorst} />
          {card === worst && onSkip && shown.length > FEW_PROBLEMS && (
            <button
              type="button"
              className="link col-span-full justify-self-start pb-2 text-[13px] lg:not-focus:sr-only"
              onClick={onSkip}
            >
              Skip {shown.length - 1} problems, to the list of deployments
            </button>
          )}
        </Fragment>
      ))}
      {cards.length > most && (
        <p className="note col-span-full border-t border-line py-1">
          <button type="button" className="link mr-2 py-1" aria-expanded={showsAll} onClick={toggle}>
            {showsAll ? 'Show fewer problems' : `Show all ${cards.length} problems`}
          </button>
          {!showsAll && critical > 0 && `${plural(critical, 'more is', 'more are')} critical.`}
        </p>
      )}
    </section>
  );
}
