import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { OutLink, PageLink } from '@/components/ui/links';
import { Moment } from '@/components/ui/time';
import { markingOnly, partsOf } from '@/lib/format/sentence';
import { describeLength } from '@/lib/history/finding-length';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';

interface Props {
  deployment: DeploymentView;
  events: TimelineEvent[];
  showsBuild?: boolean;
}

/** A finding's rule leads to its page. */
function Summary({ event, builds }: { event: TimelineEvent; builds: string[] }): ReactNode {
  const { summary: text, summaryMarks: marks, rule = '' } = event;
  return partsOf(markingOnly([rule, ...builds], { text, marks })).map(({ text, start, isName }) => {
    if (!isName) return text;
    if (text !== rule) return <code key={start}>{text}</code>;
    return (
      <PageLink key={start} href={pageUrl.rule(rule)} className="link font-semibold">
        {rule}
      </PageLink>
    );
  });
}

function Lasted({ event }: { event: TimelineEvent }): ReactNode {
  // The summary of a gap that has ended gives its length.
  const isTold = event.until === undefined || (event.kind === 'not-watching' && event.until !== null);
  return isTold ? null : <span className="note inline-block">{describeLength(event, 'for')}</span>;
}

/** Newest first. */
export function EventTable({ deployment, events, showsBuild = false }: Props): ReactNode {
  const [rows, more] = useCapped(
    events.map((event, place) => ({ event, place })).reverse(),
    showsBuild ? 50 : 20,
    'events',
  );
  const builds = buildsOf(deployment);
  const query = useSearchParams();
  const here = ({ buildId }: TimelineEvent): string =>
    `${pageUrl.subject(deployment, showsBuild ? undefined : (buildId ?? undefined))}?${query}`;
  if (rows.length === 0) return <p className="text-muted">Nothing is recorded yet.</p>;
  return (
    <>
      <table data-steps className="listing">
        <thead>
          <tr>
            <th scope="col" className="w-0">
              Time
            </th>
            {showsBuild && (
              <th scope="col" className="w-1/4 sm:w-44">
                Version
              </th>
            )}
            <th scope="col">What happened</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ event, place }) => (
            <tr key={place} data-kind={event.kind}>
              <td className="note tabular-nums">
                {event.momentAt ? (
                  <PageLink href={here(event)} at={event.momentAt} scroll={false}>
                    <Moment at={event.at} approximate={event.approximate} />
                  </PageLink>
                ) : (
                  <Moment at={event.at} approximate={event.approximate} />
                )}
              </td>
              {showsBuild && (
                <td>
                  {event.buildId ? (
                    <PageLink href={pageUrl.version(deployment, event.buildId)}>
                      <code>{event.buildId}</code>
                    </PageLink>
                  ) : (
                    <span className="note">All</span>
                  )}
                </td>
              )}
              <td>
                <Summary event={event} builds={builds} /> <Lasted event={event} />{' '}
                {event.url && (
                  <OutLink url={event.url} className="link inline-block text-xs">
                    Open the run
                  </OutLink>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
