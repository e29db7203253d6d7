import { respond, route } from '@/app/api/responses';
import { parseRefKey } from '@/lib/observation/ref';
import { findOverview } from '@/lib/overview/find';
import { type Found, findVerdict } from '@/lib/share/lookup';
import { summariseDeploymentPage } from '@/lib/share/page-summary';
import type { PageSummary } from '@/lib/views';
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
  if (key === null)
    return respond(await findOverview(getDashboard(), query), (shown) => picture(shown.overview.page, shown));
  const found = await findVerdict(getDashboard(), { ...parseRefKey(key), buildId }, query);
  return respond(found, (shown) => picture(summariseDeploymentPage(shown.deployment, buildId), shown));
});
