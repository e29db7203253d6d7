'use client';

import { Fragment, type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { Breadcrumb } from '@/components/heading/breadcrumb';
import { useLive } from '@/components/live/queries';
import { linkBaseOf, useRendered } from '@/components/live/rendered';
import { setQuery, useQueryText } from '@/components/live/url-state';
import { useZone, watchZone } from '@/components/live/zone';
import { Tab } from '@/components/shell/tab';
import { useCopy } from '@/components/ui/clipboard';
import { OutLink, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { markingOnly } from '@/lib/format/sentence';
import { apiUrl, atMoment, pageUrl } from '@/lib/links/urls';
import { reportMarkdown } from '@/lib/report/markdown';
import { buildReport, type Report, type Section } from '@/lib/report/report';
import { currentZoneName, parseZone, UTC, type Zone, zoneLabel } from '@/lib/report/zone';
import { buildsOf } from '@/lib/views/builds';

interface Props {
  buildId: string;
  zones: string[];
}

/** The zone that the address names. Without one, and once it is pressed, the header's switch decides. */
function useReportZone(): [Zone, (tz: string) => void] {
  // The address follows a moment later, which would lose a quick second key.
  const [named, setNamed] = useState(useQueryText('tz'));
  const choose = useCallback((tz: string): void => {
    setNamed(tz);
    setQuery({ tz }, 'replace');
  }, []);
  const isLocal = useZone() === 'Local';
  useEffect(() => watchZone(() => choose('')), [choose]);
  const zone = useMemo(
    () =>
      parseZone(named || (isLocal ? currentZoneName(Intl.DateTimeFormat().resolvedOptions().timeZone) : 'UTC')) ?? UTC,
    [named, isLocal],
  );
  return [zone, choose];
}

function Rows({ section: { column, rows }, zone }: { section: Section; zone: string }): ReactNode {
  const deployment = useLive('deployment');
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

function Controls({
  buildId,
  report,
  zones,
  onChoose,
}: Props & { report: Report; onChoose(tz: string): void }): ReactNode {
  const { zone } = report;
  const deployment = useLive('deployment');
  const { now } = useLive('status');
  const rendered = useRendered();
  const [label, copy] = useCopy('Copy as Markdown');
  const frozenPath = atMoment(pageUrl.report(deployment, buildId, zone), now);
  return (
    <div className="flex gap-2 max-sm:w-full sm:ml-auto">
      <select
        aria-label="Time zone"
        className="button min-w-0 truncate pr-1 max-sm:flex-1 sm:w-44"
        value={zone}
        onChange={({ target }) => onChoose(target.value)}
      >
        {[...new Set(['UTC', ...zones, zone])].map((each) => (
          <option key={each} value={each}>
            {zoneLabel(each)}
          </option>
        ))}
      </select>
      <a
        className="button"
        href={atMoment(apiUrl.report(deployment, buildId, zone), rendered.at)}
        download={`${deployment.name}-${buildId}.md`}
      >
        Download
      </a>
      <button
        type="button"
        className="button primary min-w-36 justify-center"
        aria-live="polite"
        onClick={() => copy({ text: reportMarkdown(report, linkBaseOf(rendered) + frozenPath) })}
      >
        {label}
      </button>
    </div>
  );
}

export function ReportPage(props: Props): ReactNode {
  const { buildId } = props;
  const deployment = useLive('deployment');
  const found = { deployment, timeline: useLive('timeline'), status: useLive('status') };
  const [zone, choose] = useReportZone();
  const report = buildReport(found, buildId, zone);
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
        <Controls {...props} report={report} onChoose={choose} />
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
      {report.sections.map((section) =>
        section.rows.length === 0 ? (
          <EmptyPanel key={section.title} title={section.title}>
            {section.empty}
          </EmptyPanel>
        ) : (
          <Panel key={section.title} title={section.title}>
            <Rows section={section} zone={report.zone} />
          </Panel>
        ),
      )}
    </>
  );
}
