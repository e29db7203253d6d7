import { json, respond, route } from '@/app/api/responses';
import { apiUrl } from '@/lib/links/urls';
import { listFindings } from '@/lib/overview/api-lists';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findFleet(getDashboard(), query), ({ fleet, status }) =>
    respond(listFindings(fleet, status, query, apiUrl.findings()), json),
  ),
);
