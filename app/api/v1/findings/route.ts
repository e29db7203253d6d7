import { json, respond, route } from '@/app/api/responses';
import { compareFindings } from '@/lib/findings/cards';
import { findingsFor } from '@/lib/fleet/owners';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findFleet(getDashboard(), query), ({ fleet, status }) =>
    json({ findings: findingsFor(fleet, status, query.getAll('owner')).sort(compareFindings) }),
  ),
);
