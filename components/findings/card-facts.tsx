import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { OutLinks } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Clock } from '@/components/ui/time';
import { type Card, idsIn, MOST_AFFECTED } from '@/lib/findings/cards';
import { crashingOf } from '@/lib/findings/crash-quote';
import { stepKey, stepsOf } from '@/lib/findings/steps';
import { failuresOf } from '@/lib/fleet/failures';
import { impactsOf, siblingsOf } from '@/lib/fleet/impacts';
import { listNames } from '@/lib/format/sentence';
import { list } from '@/lib/format/text';
import { evidenceOf, linksOf, othersOf } from './card-lists';
import { CrashLog } from './crash-log';
import { Causes, RuleChip, StaleChip, Step, Subject } from './finding-parts';

function Fact({ term, children }: { term: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt>{term}</dt>
      <dd className="grid grid-cols-1 gap-1 [&>button]:mt-0">{children}</dd>
    </>
  );
}

export function Impacts({ card }: { card: Card }): ReactNode {
  const [impacts, more] = useCapped(impactsOf(card), 3, 'impacts', ...idsIn(card));
  const hasSiblings = siblingsOf(card).length > 0;
  return (
    <>
      {impacts.map(({ text, marks, queues }) => (
        <p key={text} data-impact>
          <Named text={text} marks={marks} />
          {hasSiblings && (
            <span className="note line-clamp-2">
              On <Named {...listNames(queues, 3)} />
            </span>
          )}
        </p>
      ))}
      {more}
    </>
  );
}

interface Props {
  /** `moreRelated` counts the related findings that the fleet page was not sent. */
  card: Card & { moreRelated?: number };
}

function Background({ card }: Props): ReactNode {
  const { lead } = card;
  const links = linksOf(card);
  const [evidence, moreEvidence] = useCapped(evidenceOf(card), 3, 'pieces of evidence', ...idsIn(card));
  const others = othersOf(card);
  const [related, moreRelated] = useCapped(others, 3, 'related findings', ...idsIn(card));
  const unsent = card.moreRelated ?? 0;
  return (
    <>
      {evidence.length > 0 && (
        <Fact term="Evidence">
          {evidence.map(({ text, marks, at }) => (
            <p key={text}>
              <Named text={text} marks={marks} />{' '}
              {at && (
                <span className="note">
                  <Clock at={at} />
                </span>
              )}
            </p>
          ))}
          {moreEvidence}
        </Fact>
      )}
      {lead.affects && lead.affects.length > 0 && <Fact term="Affects">{list(lead.affects, MOST_AFFECTED)}</Fact>}
      {related.length > 0 && (
        <Fact term="Related">
          {related.map((finding) => (
            <div key={finding.id} data-related={finding.rule} className="flex flex-wrap items-center gap-x-2">
              <RuleChip finding={finding} />
              {(finding.name !== lead.name || finding.namespace !== lead.namespace) && <Subject finding={finding} />}
              <span>
                <Named text={finding.summary} marks={finding.summaryMarks} />
              </span>
              {finding.stale && <StaleChip />}
            </div>
          ))}
          {moreRelated}
          {unsent > 0 && (
            <p className="note">
              Only the worst {others.length} of {others.length + unsent} are listed here. A filter shows the others.
            </p>
          )}
        </Fact>
      )}
      {links.length > 0 && (
        <Fact term="Links">
          <span className="flex flex-wrap gap-x-4">
            <OutLinks links={links} />
          </span>
        </Fact>
      )}
    </>
  );
}

/** A brief one has only the impact, the cause and the next step. */
export function CardFacts({ card, isBrief = false }: Props & { isBrief?: boolean }): ReactNode {
  const { lead, causes } = card;
  const [steps, moreSteps] = useCapped(
    stepsOf(card),
    lead.rule === 'SourceUnavailable' ? 5 : 1,
    'steps',
    ...idsIn(card),
  );
  const crashing = crashingOf(card);
  return (
    <dl className="facts sm:mt-3">
      {lead.impact && (
        <Fact term="Impact">
          <Impacts card={card} />
        </Fact>
      )}
      {(crashing || causes.length + failuresOf(card).length > 0) && (
        <Fact term="Cause">
          <Causes card={card} />
          {crashing && <CrashLog finding={crashing} />}
        </Fact>
      )}
      {steps.length > 0 && (
        <Fact term="Next">
          <ol className="grid grid-cols-1 gap-2">
            {steps.map((step) => (
              <Step key={stepKey(step)} step={step} />
            ))}
          </ol>
          {!isBrief && moreSteps}
        </Fact>
      )}
      {!isBrief && <Background card={card} />}
    </dl>
  );
}
