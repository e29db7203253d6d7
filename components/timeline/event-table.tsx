import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { OutLink, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Moment } from '@/components/ui/time';
import { formatSpan } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';

interface Props {
  deployment: DeploymentView;
  events: TimelineEvent[];
  showsBuild?: boolean;
}

/** A finding's summary begins with its rule. */
function Summary({ event: { summary, rule }, names }: { event: TimelineEvent; names: string[] }): ReactNode {
  if (!rule || !summary.startsWith(rule)) return <Named text={summary} names={names} />;
  return (
    <>
      <PageLink href={pageUrl.rule(rule)} className="link font-semibold">
        {rule}
      </PageLink>
      <Named text={summary.slice(rule.length)} names={names} />
    </>
  );
}

function Lasted({ event: { at, until } }: { event: TimelineEvent }): ReactNode {
  if (until === undefined) return null;
  return (
    <span className="note whitespace-nowrap">
      {until === null ? 'still open' : `for ${formatSpan(Date.parse(at), Date.parse(until))}`}
    </span>
  );
}

/** Newest first. */
export function EventTable({ deployment, events, showsBuild = false }: Props): ReactNode {
  const [rows, more] = useCapped(
    events.map((event, place) => ({ event, place })).reverse(),
    showsBuild ? 50 : 20,
    'events',
  );
  const names = buildsOf(deployment);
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
                <Summary event={event} names={names} /> <Lasted event={event} />{' '}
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
