import type { ReactNode } from 'react';
import { CrashQuote } from '@/components/findings/crash-log';
import { CardSummary } from '@/components/findings/finding-card';
import { Named } from '@/components/ui/named';
import type { Card } from '@/lib/findings/cards';
import { causeOf } from '@/lib/fleet/cause';
import { failuresOf } from '@/lib/fleet/failures';
import { sentence } from '@/lib/format/text';

function Quote({ quote }: { quote: string | null | undefined }): ReactNode {
  return (
    quote && (
      <>
        “<CrashQuote quote={quote} />”{' '}
      </>
    )
  );
}

/** The cause first, since the chip names the symptom. The rest follows as far as there is room. */
export function ProblemLine({ card }: { card: Card }): ReactNode {
  const { lead, causes } = card;
  const failures = failuresOf(card);
  const isExplained = causes.length + failures.length > 0 || Boolean(lead.crash?.quote);
  return (
    <div
      title={isExplained ? `${causeOf(card).text} ${sentence(lead.summary)}` : lead.summary}
      className={`line-clamp-2 max-lg:order-1 max-lg:w-full xl:line-clamp-1 ${lead.severity === 'info' ? 'text-muted' : ''}`}
    >
      {causes.map(({ id, rule, title, summary, summaryMarks, crash }) => (
        <span key={id} data-cause={rule}>
          <b className="font-semibold">{title}.</b> <Quote quote={crash?.quote} />
          <span className={crash?.quote ? 'text-muted' : ''}>
            <Named text={sentence(summary)} marks={summaryMarks} />
          </span>{' '}
        </span>
      ))}
      <Quote quote={lead.crash?.quote} />
      {failures.map(({ text, marks }) => (
        <span key={text} data-failure>
          <Named text={text} marks={marks} />{' '}
        </span>
      ))}
      <CardSummary card={card} className={`inline ${isExplained ? 'text-muted' : ''}`} />
    </div>
  );
}
