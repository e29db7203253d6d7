import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { LivePage, problemPage } from '@/app/live-page';
import { OpenGraph } from '@/app/open-graph';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { ReportPage } from '@/components/report/report-page';
import { atMoment, linkBase, pageUrl } from '@/lib/links/urls';
import { findReport } from '@/lib/report/find';
import { reportMarkdown } from '@/lib/report/markdown';
import type { Target } from '@/lib/share/lookup';
import { summariseDeploymentPage } from '@/lib/share/page-summary';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';

const zones = Intl.supportedValuesOf('timeZone');

export default async function Page(props: RouteProps<Required<Target>>): Promise<ReactNode> {
  const dashboard = getDashboard();
  const target = await paramsOf(props);
  const result = await findReport(dashboard, target, await queryOf(props));
  if (isProblem(result)) return problemPage(result);
  const { report, timeline: _, ...found } = result;
  const { buildId } = target;
  const path = pageUrl.report(target, buildId, report.zone);
  const url = linkBase(dashboard.publicUrl, await headers()) + atMoment(path, found.status.now);
  const page = { ...summariseDeploymentPage(found.deployment, buildId), name: report.title, path };
  return (
    <LivePage found={found}>
      <OpenGraph page={page} found={found} target={target} />
      <ReportPage buildId={buildId} report={report} markdown={reportMarkdown(report, url)} zones={zones} />
    </LivePage>
  );
}
