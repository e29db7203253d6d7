import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { LivePage, problemPage } from '@/app/live-page';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { ProblemPage } from '@/components/shell/rare-pages';
import { findInClusters } from '@/lib/share/lookup';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';

export default async function Page(
  props: RouteProps<{ namespace: string; name: string; build?: string }>,
): Promise<ReactNode> {
  const { namespace, name, build } = await paramsOf(props);
  const links = findInClusters(getDashboard(), { namespace, name, buildId: build || undefined }, await queryOf(props));
  if (isProblem(links)) return problemPage(links);
  if (links.length === 1 && links[0]) redirect(links[0].url);
  return (
    <LivePage>
      <ProblemPage
        title="Which cluster?"
        detail={`${links.length} clusters have ${namespace}/${name}.`}
        links={links}
      />
    </LivePage>
  );
}
