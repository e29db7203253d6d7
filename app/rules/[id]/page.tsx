import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { statusPage } from '@/app/live-page';
import NotFound from '@/app/not-found';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { RulePage } from '@/components/rules/rule-page';
import { Tab } from '@/components/shell/tab';
import { atMoment, pageUrl } from '@/lib/links/urls';
import { findRule, ruleReference } from '@/lib/rules/reference';
import { setPageStatus } from '@/server/monitor/accessor';

export default async function Page(props: RouteProps<{ id: string }>): Promise<ReactNode> {
  const { id } = await paramsOf(props);
  const query = await queryOf(props);
  const rule = findRule(id);
  if (!rule) {
    setPageStatus(404);
    return <NotFound />;
  }
  if (rule.id !== id) redirect(atMoment(pageUrl.rule(rule.id), query.get('at')));
  const causes = ruleReference.filter(({ explains }) => explains.includes(rule.id));
  return statusPage(
    query,
    <>
      <Tab name={rule.id} />
      <RulePage rule={rule} causes={causes.map((cause) => cause.id)} />
    </>,
  );
}
