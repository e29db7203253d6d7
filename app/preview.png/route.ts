import { respond, route } from '@/app/api/responses';
import { readFleetFilter } from '@/lib/fleet/filter';
import { viewFleet } from '@/lib/fleet/view';
import { parseRefKey } from '@/lib/observation/ref';
import { ruleReference } from '@/lib/rules/reference';
import { type Found, findFleet, findVerdict } from '@/lib/share/lookup';
import { type PageSummary, summariseDeploymentPage, summariseFleetPage } from '@/lib/share/page-summary';
import { getDashboard } from '@/server/monitor/accessor';
import { drawPreview } from './draw';

export const dynamic = 'force-dynamic';

async function picture(page: PageSummary, { at, status }: Found): Promise<Response> {
  const png = await drawPreview(page, status, at);
  return new Response(png, { headers: { 'Content-Type': 'image/png', 'Cache-Control': 'no-store' } });
}

export const GET = route(async (_, query) => {
  const key = query.get('deployment');
  const buildId = query.get('build') ?? undefined;
  if (key === null) {
    return respond(await findFleet(getDashboard(), query), ({ fleet, at, status }) =>
      picture(summariseFleetPage(viewFleet(fleet, status, readFleetFilter(query), ruleReference)), { at, status }),
    );
  }
  const found = await findVerdict(getDashboard(), { ...parseRefKey(key), buildId }, query);
  return respond(found, (shown) => picture(summariseDeploymentPage(shown.deployment, buildId), shown));
});
