import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { LiveProvider, type PageSubject } from '@/components/live/provider';
import type { Rendered } from '@/components/live/rendered';
import { Frame } from '@/components/shell/frame';
import { ProblemPage, UnseenPage } from '@/components/shell/rare-pages';
import { readUser, USER_HEADER } from '@/lib/api/user';
import { briefStatus } from '@/lib/overview/brief';
import { findStatus } from '@/lib/share/lookup';
import { isProblem, type Problem } from '@/lib/share/problem';
import { getDashboard, setPageStatus } from '@/server/monitor/accessor';

interface Props {
  subject?: PageSubject;
  /** The first view, or with an `at` the only one. */
  found?: Rendered['view'] & Pick<Rendered, 'at'>;
  moments?: string[];
  /** With no header and no banners, for a page that has its own. */
  isBare?: boolean;
  needsNoScripts?: boolean;
  children: ReactNode;
}

export async function LivePage({
  subject = 'status',
  found,
  moments = [],
  isBare,
  needsNoScripts,
  children,
}: Props): Promise<ReactNode> {
  const user = readUser((await headers()).get(USER_HEADER));
  const dashboard = getDashboard();
  const status = dashboard.status();
  const { at, ...whole } = found ?? { at: null, status };
  const view = { ...whole, status: briefStatus(whole.status) };
  const rendered: Rendered = { view, at, moments, presentAt: status.now, publicUrl: dashboard.publicUrl, user };
  return (
    <LiveProvider key={JSON.stringify([subject, isBare])} subject={subject} renderedJson={JSON.stringify(rendered)}>
      {isBare ? children : <Frame needsNoScripts={needsNoScripts}>{children}</Frame>}
    </LiveProvider>
  );
}

export function problemPage(problem: Problem): ReactNode {
  // "Cannot see yet" is a page that opens by itself later, and proxies replace the body of a 503.
  if (problem.problem !== 503) setPageStatus(problem.problem);
  // With nowhere else to go, the page waits for its subject to be seen.
  const isUnseen = problem.problem === 503 && problem.links.length === 0;
  return <LivePage>{isUnseen ? <UnseenPage title={problem.title} /> : <ProblemPage {...problem} />}</LivePage>;
}

/** A page about no deployment, which still keeps the moment that its visitor is at. */
export async function statusPage(
  query: URLSearchParams,
  content: ReactNode,
  options: Pick<Props, 'needsNoScripts'> = {},
): Promise<ReactNode> {
  const found = await findStatus(getDashboard(), query);
  return isProblem(found) ? (
    problemPage(found)
  ) : (
    <LivePage found={found} {...options}>
      {content}
    </LivePage>
  );
}
