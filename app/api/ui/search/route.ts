import { json, respond, route } from '@/app/api/responses';
import { searchFleet } from '@/lib/fleet/search';
import { ruleReference } from '@/lib/rules/reference';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findFleet(getDashboard(), query), ({ fleet }) =>
    json(searchFleet(fleet.deployments, ruleReference, query.get('q') ?? '')),
  ),
);
