import { ImageResponse } from 'next/og';
import { respond, route } from '@/app/api/responses';
import { previewCard, previewSize } from '@/components/share/preview-card';
import { readFleetFilter } from '@/lib/fleet/filter';
import { viewFleet } from '@/lib/fleet/view';
import { parseRefKey } from '@/lib/observation/ref';
import { ruleReference } from '@/lib/rules/reference';
import { findFleet, findVerdict } from '@/lib/share/lookup';
import { type PageSummary, summariseDeploymentPage, summariseFleetPage } from '@/lib/share/page-summary';
import type { StatusView } from '@/lib/views';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

function picture(page: PageSummary, status: StatusView): Response {
  return new ImageResponse(previewCard(page, status), { ...previewSize, headers: { 'Cache-Control': 'no-store' } });
}

export const GET = route(async (_, query) => {
  const key = query.get('deployment');
  const buildId = query.get('build') ?? undefined;
  if (key === null) {
    return respond(await findFleet(getDashboard(), query), ({ fleet, status }) =>
      picture(summariseFleetPage(viewFleet(fleet, status, readFleetFilter(query), ruleReference)), status),
    );
  }
  const found = await findVerdict(getDashboard(), { ...parseRefKey(key), buildId }, query);
  return respond(found, ({ deployment, status }) => picture(summariseDeploymentPage(deployment, buildId), status));
});
