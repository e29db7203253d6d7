'use client';

import { usePathname, useRouter } from 'next/navigation';
import { Fragment, type ReactNode, useCallback, useEffect } from 'react';
import { Breadcrumb } from '@/components/heading/breadcrumb';
import { useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { useQueryText } from '@/components/live/url-state';
import { readZone, watchZone } from '@/components/live/zone';
import { Tab } from '@/components/shell/tab';
import { useCopy } from '@/components/ui/clipboard';
import { OutLink, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Panel } from '@/components/ui/panel';
import { markingOnly } from '@/lib/format/sentence';
import { apiUrl, atMoment, pageUrl } from '@/lib/links/urls';
import type { Report, Section } from '@/lib/report/report';
import { buildsOf } from '@/lib/views/builds';

interface Props {
  buildId: string;
  report: Report;
  markdown: string;
  zones: string[];
}

function browserZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/**
 * The server writes a report in the zone of its URL. This makes the URL follow the header's switch, and returns the way
 * to any other zone. A link that names a zone opens in it.
 */
function useReportZone(): (tz: string) => void {
  const router = useRouter();
  const path = usePathname();
  const at = useFrozenAt();
  const isNamed = useQueryText('tz') !== '';
  const urlOf = useCallback((tz: string) => atMoment(`${path}?${new URLSearchParams({ tz })}`, at), [path, at]);
  useEffect(() => {
    const follow = (): void => router.replace(urlOf(readZone() === 'UTC' ? 'UTC' : browserZone()), { scroll: false });
    if (!isNamed && readZone() === 'Local') follow();
    return watchZone(follow);
  }, [router, urlOf, isNamed]);
  return (tz) => router.replace(urlOf(tz));
}

function Rows({ section: { column, rows, empty }, zone }: { section: Section; zone: string }): ReactNode {
  const deployment = useLive('deployment');
  if (rows.length === 0) return <p className="text-muted">{empty}</p>;
  return (
    <table className="listing">
      <thead>
        <tr>
          <th scope="col" className="w-24 sm:w-44">
            Time ({zone})
          </th>
          <th scope="col">{column}</th>
        </tr>
      </thead>
      <tbody>
        {[...rows.entries()].map(([place, { time, text, marks, url, momentAt }]) => (
          <tr key={place}>
            <td className="note tabular-nums">
              {momentAt ? (
                <PageLink href={pageUrl.deployment(deployment)} at={momentAt} title="See that moment">
                  {time}
                </PageLink>
              ) : (
                time
              )}
            </td>
            <td>
              <Named {...markingOnly(buildsOf(deployment), { text, marks })} />{' '}
              {url && (
                <OutLink url={url} className="link inline-block text-xs">
                  Open the run
                </OutLink>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Controls({ buildId, report: { zone }, markdown, zones }: Props): ReactNode {
  const deployment = useLive('deployment');
  const at = useFrozenAt();
  const [label, copy] = useCopy('Copy as Markdown');
  const choose = useReportZone();
  return (
    <div className="flex gap-2 max-sm:w-full sm:ml-auto">
      <select
        aria-label="Time zone"
        className="button min-w-0 truncate pr-1 max-sm:flex-1 sm:w-44"
        value={zone}
        onChange={({ target }) => choose(target.value || browserZone())}
      >
        <option value="">This browser’s zone</option>
        {[...new Set(['UTC', zone, ...zones])].map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
      <a
        className="button"
        href={atMoment(apiUrl.report(deployment, buildId, zone), at)}
        download={`${deployment.name}-${buildId}.md`}
      >
        Download
      </a>
      <button
        type="button"
        className="button primary min-w-36 justify-center"
        aria-live="polite"
        onClick={() => copy({ text: markdown })}
      >
        {label}
      </button>
    </div>
  );
}

export function ReportPage(props: Props): ReactNode {
  const { buildId, report } = props;
  const deployment = useLive('deployment');
  const parents = [
    { label: deployment.name, url: pageUrl.deployment(deployment) },
    { label: buildId, url: pageUrl.version(deployment, buildId) },
  ];
  return (
    <>
      <Tab name={report.title} />
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
        <Breadcrumb deployment={deployment} parents={parents} />
        <h1 className="title min-w-0">Rollout of {buildId}</h1>
        <Controls {...props} />
      </div>
      <Panel title="Summary">
        <dl className="facts [--term:190px]">
          {report.facts.map(({ term, text, marks }) => (
            <Fragment key={term}>
              <dt>{term}</dt>
              <dd>
                <Named {...markingOnly(buildsOf(deployment), { text, marks })} />
              </dd>
            </Fragment>
          ))}
        </dl>
        {report.notes.length > 0 && <p className="note mt-3">{report.notes.join(' ')}</p>}
      </Panel>
      {report.sections.map((section) => (
        <Panel key={section.title} title={section.title}>
          <Rows section={section} zone={report.zone} />
        </Panel>
      ))}
    </>
  );
}
