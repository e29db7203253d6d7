import { json, respond, route } from '@/app/api/responses';
import { mayBlock } from '@/lib/platform/deployment-blockers';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) =>
  respond(await findFleet(getDashboard(), query), ({ fleet }) => json(mayBlock(fleet.deployments))),
);
