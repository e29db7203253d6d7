import type { ReactNode } from 'react';
import { LivePage, problemPage } from '@/app/live-page';
import { OpenGraph } from '@/app/open-graph';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { ReportPage } from '@/components/report/report-page';
import { pageUrl } from '@/lib/links/urls';
import { refOf } from '@/lib/observation/ref';
import { findReport } from '@/lib/report/find';
import { zoneChoices } from '@/lib/report/zone';
import type { Target } from '@/lib/share/lookup';
import { summariseDeploymentPage } from '@/lib/share/page-summary';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';

const zones = zoneChoices();

export default async function Page(props: RouteProps<Required<Target>>): Promise<ReactNode> {
  const target = await paramsOf(props);
  const result = await findReport(getDashboard(), target, await queryOf(props));
  if (isProblem(result)) return problemPage(result);
  const { report, ...found } = result;
  const { buildId } = target;
  const path = pageUrl.report(target, buildId, report.zone);
  const page = { ...summariseDeploymentPage(found.deployment, buildId), name: report.title, path };
  return (
    <LivePage subject={refOf(target)} found={found}>
      <OpenGraph page={page} found={found} target={target} />
      <ReportPage buildId={buildId} zones={zones} />
    </LivePage>
  );
}
