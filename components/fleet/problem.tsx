import { type ReactNode, useState } from 'react';
import { CardFacts } from '@/components/findings/card-facts';
import { CardSummary } from '@/components/findings/finding-card';
import { BuildLink, PlaceLink, RuleChip, StaleChip } from '@/components/findings/finding-parts';
import { useUnfolded } from '@/components/live/url-state';
import { Ago } from '@/components/ui/time';
import { idsIn } from '@/lib/findings/cards';
import { twinsOf } from '@/lib/fleet/failures';
import { plural } from '@/lib/format/text';
import type { OverviewCard } from '@/lib/views';
import { ProblemLine } from './problem-line';
import { Recurrence } from './recurrence';

function Reach({ card }: { card: OverviewCard }): ReactNode {
  const count = card.reach;
  const text = card.lead.name ? count > 1 && `and ${count - 1} more` : count > 0 && plural(count, 'deployment');
  return text && <span className="note shrink-0">{text}</span>;
}

function OwnerAndAge({ card, isOpen }: { card: OverviewCard; isOpen: boolean }): ReactNode {
  const { since, returnedAt, stale } = card.lead;
  const { owners, harm } = card;
  const notes = isOpen ? [] : [...(stale ? ['last known'] : []), ...harm];
  return (
    <span className={`note flex min-w-0 whitespace-pre max-sm:order-2 ${isOpen ? '' : 'lg:justify-end'}`}>
      {notes.map((note) => `${note} · `)}
      {owners && (
        <>
          <span data-owner title={`Owned by ${owners}`} className="max-w-40 truncate">
            {owners}
          </span>
          {' · '}
        </>
      )}
      {returnedAt && 'back for '}
      <Ago at={returnedAt ?? since} suffix="" />
      {returnedAt && isOpen && (
        <>
          , first <Ago at={since} />
        </>
      )}
    </span>
  );
}

/** One line, or as the worst problem its impact, cause and next step. Either unfolds into all that is known. */
export function Problem({ card, isWorst }: { card: OverviewCard; isWorst: boolean }): ReactNode {
  const { lead } = card;
  const [isUnfolded, toggle] = useUnfolded('details', ...idsIn(card));
  // A worse problem that arrives above it must not fold what someone is reading.
  const [isRead, setRead] = useState(false);
  const noteReading = (reads: boolean) => (): void => {
    if (isWorst) setRead(reads);
  };
  const isOpen = isWorst || isRead || isUnfolded;
  const canFold = isUnfolded || (isRead && !isWorst);
  function foldOrUnfold(): void {
    if (isUnfolded || !canFold) toggle();
    if (!isWorst) setRead(false);
  }
  return (
    <article
      data-rule={lead.rule}
      data-severity={lead.severity}
      data-stale={lead.stale}
      data-open={isOpen}
      className={`relative col-span-full grid-cols-subgrid items-baseline gap-y-1 border-t border-line first:border-0 lg:grid ${isOpen ? 'py-3' : 'py-2 lg:py-1.5'}`}
      onPointerEnter={noteReading(true)}
      onPointerLeave={noteReading(false)}
      onFocus={noteReading(true)}
      onBlur={noteReading(false)}
    >
      <div
        className={`flex flex-wrap items-baseline gap-x-2.5 gap-y-1 sm:max-lg:pr-14 ${isOpen ? 'col-span-4' : 'lg:contents'}`}
      >
        <span className="max-sm:w-full max-sm:pr-14">
          <RuleChip finding={lead} />
        </span>
        <span className="flex min-w-0 items-baseline gap-x-1.5">
          <PlaceLink finding={lead} />
          <Reach card={card} />
        </span>
        {isOpen ? (
          [lead, ...twinsOf(card)].map((finding) => <BuildLink key={finding.id} finding={finding} />)
        ) : (
          <ProblemLine card={card} />
        )}
        <OwnerAndAge card={card} isOpen={isOpen} />
        {isOpen && <Recurrence finding={lead} />}
        {isOpen && lead.stale && <StaleChip />}
      </div>
      <button
        type="button"
        className="link top-0 right-0 w-12 text-right text-[13px] max-lg:absolute max-lg:h-11"
        aria-expanded={canFold}
        onClick={foldOrUnfold}
      >
        {canFold ? 'Less' : 'Details'}
      </button>
      {isOpen && (
        <div className="col-span-full min-w-0 max-lg:mt-1 sm:[&>dl]:mt-1.5 sm:[&>dl]:gap-y-1.5">
          <CardSummary card={card} className="font-semibold" />
          <CardFacts card={card} isBrief={!isUnfolded} />
        </div>
      )}
    </article>
  );
}
