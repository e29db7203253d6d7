import { type ReactNode, useState } from 'react';
import { useUnfolded } from '@/components/live/url-state';
import { OutLinks } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Ago, Clock } from '@/components/ui/time';
import { type Card, idsIn, ownersOf } from '@/lib/findings/cards';
import { stepsOf } from '@/lib/findings/steps';
import { twinsOf } from '@/lib/fleet/failures';
import { siblingsOf } from '@/lib/fleet/impacts';
import { list, plural } from '@/lib/format/text';
import { CardFacts, Impacts } from './card-facts';
import { linksOf, othersOf } from './card-lists';
import { BuildLink, Causes, RuleChip, StaleChip, Subject } from './finding-parts';

const summaryStyles = { critical: 'font-semibold', warning: '', info: 'text-muted' };

/** Follows the summary on its line, as far as there is room. */
function Brief({ card }: { card: Card }): ReactNode {
  const step = stepsOf(card).find(({ url }) => url);
  const links = [...(step?.url ? [{ label: step.text, url: step.url }] : []), ...linksOf(card)];
  const others = othersOf(card).length;
  return (
    <>
      {(card.lead.severity === 'critical' || twinsOf(card).length > 0) && <Impacts card={card} />}
      <Causes card={card} />
      {(links.length > 0 || others > 0) && (
        <div className="flex flex-wrap gap-x-4">
          <OutLinks links={links} />
          {others > 0 && <span className="text-muted">{plural(others, 'related finding')}</span>}
        </div>
      )}
    </>
  );
}

export function CardSummary({ card, className }: { card: Card; className: string }): ReactNode {
  const siblings = siblingsOf(card).length;
  return (
    <h2 className={className}>
      <Named text={card.lead.summary} marks={card.lead.summaryMarks} />
      {siblings > 0 && `. The same goes for ${plural(siblings, 'more queue')}`}
    </h2>
  );
}

export function FindingCard({ card, hasRoom }: { card: Card; hasRoom: boolean }): ReactNode {
  const { lead } = card;
  const owners = ownersOf(card);
  // A worse problem that arrives above it must not fold what someone is reading.
  const [hadRoom, setHadRoom] = useState(hasRoom);
  if (hasRoom && !hadRoom) setHadRoom(true);
  const [expanded, toggle] = useUnfolded('details', ...idsIn(card));
  // A source that cannot be read is only a note at first, but its steps name the flag that mends it.
  const alwaysOpen = (lead.severity === 'critical' && hadRoom) || lead.rule === 'SourceUnavailable';
  const isOpen = alwaysOpen || expanded;
  const border = lead.severity === 'critical' ? 'border-critical' : lead.stale ? 'border-muted' : '';
  const quiet = lead.severity === 'info' && !alwaysOpen;
  return (
    <article
      data-rule={lead.rule}
      data-severity={lead.severity}
      data-stale={lead.stale}
      className={`panel ${border} ${lead.stale ? 'border-dashed' : ''} ${alwaysOpen ? '' : 'py-3'} ${quiet ? 'bg-transparent' : ''}`}
    >
      <div className="flex items-start gap-3">
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2.5 gap-y-1">
          <RuleChip finding={lead} />
          <Subject finding={lead} />
          {twinsOf(card).map((twin) => (
            <BuildLink key={twin.id} finding={twin} />
          ))}
          <span className="note">
            {owners.length > 0 && (
              <>
                <span data-owner title="Owner" className="wrap-anywhere">
                  {list(owners, 3)}
                </span>
                {' · '}
              </>
            )}
            {lead.returnedAt && 'back '}since <Clock at={lead.returnedAt ?? lead.since} /> ·{' '}
            <Ago at={lead.returnedAt ?? lead.since} suffix="" />
            {lead.returnedAt && (
              <>
                {' '}
                · first at <Clock at={lead.since} />
              </>
            )}
          </span>
          {lead.stale && <StaleChip />}
        </div>
        {!alwaysOpen && (
          <button type="button" className="link shrink-0 text-[13px]" aria-expanded={expanded} onClick={toggle}>
            {expanded ? 'Less' : 'Details'}
          </button>
        )}
      </div>
      <div className="mt-1.5 flex flex-wrap gap-x-4 gap-y-1 *:min-w-0">
        <CardSummary card={card} className={alwaysOpen ? 'text-base font-semibold' : summaryStyles[lead.severity]} />
        {!isOpen && <Brief card={card} />}
      </div>
      {isOpen && <CardFacts card={card} />}
    </article>
  );
}
