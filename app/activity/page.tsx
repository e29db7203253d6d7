import type { ReactNode } from 'react';
import { statusPage } from '@/app/live-page';
import { queryOf, type RouteProps } from '@/app/page-props';
import { ActivityPage } from '@/components/activity/activity-page';
import { findActivity } from '@/lib/activity/find';
import { activityParams } from '@/lib/activity/params';
import { choicesOf } from '@/lib/fleet/filter';
import { apiUrl } from '@/lib/links/urls';
import { isProblem } from '@/lib/share/problem';
import { getDashboard, setPageStatus } from '@/server/monitor/accessor';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  const dashboard = getDashboard();
  const query = await queryOf(props);
  const params = activityParams(query);
  const result = await findActivity(dashboard, new URLSearchParams(params));
  if (isProblem(result) && result.problem === 400) setPageStatus(400);
  const choices = choicesOf(dashboard.fleet());
  return statusPage(query, <ActivityPage first={{ url: apiUrl.activity(params), result }} choices={choices} />);
}
