import { json, respond, route } from '@/app/api/responses';
import { findOverview } from '@/lib/overview/find';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findOverview(getDashboard(), query), ({ overview }) => json(overview)),
);
