import { headers } from 'next/headers';
import { respond, route } from '@/app/api/responses';
import { atMoment, linkBase, pageUrl } from '@/lib/links/urls';
import { findReport } from '@/lib/report/find';
import { reportMarkdown } from '@/lib/report/markdown';
import type { Target } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<Required<Target>>(async (target, query) => {
  const dashboard = getDashboard();
  const base = linkBase(dashboard.publicUrl, await headers());
  return respond(await findReport(dashboard, target, query), ({ report, status }) => {
    const page = atMoment(pageUrl.report(target, target.buildId, report.zone), status.now);
    return new Response(reportMarkdown(report, base + page), {
      headers: { 'Content-Type': 'text/markdown; charset=utf-8', 'Cache-Control': 'no-store' },
    });
  });
});
