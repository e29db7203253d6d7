import { json, respond, route } from '@/app/api/responses';
import { compareFindings } from '@/lib/findings/cards';
import { openFindings } from '@/lib/fleet/filter';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findFleet(getDashboard(), query), ({ fleet, status }) =>
    json({ findings: openFindings(fleet.deployments, status.findings).sort(compareFindings) }),
  ),
);
