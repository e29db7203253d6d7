import { Fragment, type ReactNode, useRef } from 'react';
import { setQuery } from '@/components/live/url-state';
import { plural } from '@/lib/format/text';
import { pageParams, pageSizes } from '@/lib/overview/query';
import type { ListOverview } from '@/lib/views';
import { Pager } from './pager';
import { Problem } from './problem';

/** More than these are a long way to the table, on a phone or by keyboard. */
const FEW_PROBLEMS = 4;

const borders = { critical: 'border-critical', warning: 'border-warning', info: 'bg-transparent' };

interface Props {
  overview: ListOverview;
  /** Leads to the table, if there is one. */
  onSkip?: () => void;
}

export function Problems({ overview: { cards, cardRange: range, moreCritical }, onSkip }: Props): ReactNode {
  const section = useRef<HTMLElement>(null);
  const [worst] = cards;
  if (!worst) return null;
  const { severity, rule, stale } = worst.lead;
  const { isLong, start, end, total } = range;
  const isCut = end - start < total;
  const more = total > pageSizes.problems.long ? `Show more of the ${total} problems` : `Show all ${total} problems`;
  // A source that cannot be read is only a note at first, but its steps name the flag that mends it.
  const opensWorst = start === 0 && (severity !== 'info' || rule === 'SourceUnavailable');
  return (
    <section
      ref={section}
      aria-label="Findings"
      className={`panel grid scroll-mt-24 grid-cols-1 gap-x-4 py-0.5 lg:grid-cols-[auto_fit-content(26%)_minmax(0,1fr)_auto_auto] ${borders[severity]} ${stale ? 'border-dashed' : ''}`}
    >
      {cards.map((card) => (
        <Fragment key={card.key}>
          <Problem card={card} isWorst={card === worst && opensWorst} />
          {card === worst && onSkip && cards.length > FEW_PROBLEMS && (
            <button
              type="button"
              className="link col-span-full justify-self-start pb-2 text-[13px] lg:not-focus:sr-only"
              onClick={onSkip}
            >
              Skip {cards.length - 1} problems, to the list of deployments
            </button>
          )}
        </Fragment>
      ))}
      {(isCut || isLong) && (
        <div className="note col-span-full flex flex-wrap items-center gap-x-3 border-t border-line py-1">
          <button
            type="button"
            className="link py-1"
            aria-expanded={isLong}
            onClick={() => setQuery({ problems: isLong ? '' : 'all', [pageParams.problems]: '' }, 'replace')}
          >
            {isLong ? 'Show fewer problems' : more}
          </button>
          {moreCritical > 0 && `${plural(moreCritical, 'more is', 'more are')} critical.`}
          {isCut && (isLong || start > 0) && (
            <Pager list="problems" range={range} onTurn={() => section.current?.scrollIntoView()} />
          )}
        </div>
      )}
    </section>
  );
}
