import { json, problem, respond, route } from '@/app/api/responses';
import { apiUrl } from '@/lib/links/urls';
import { listDeployments } from '@/lib/overview/api-lists';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) => {
  const deleted = query.get('deleted') ?? 'false';
  if (deleted !== 'true' && deleted !== 'false') return problem(400, 'The parameter "deleted" must be true or false.');
  return respond(await findFleet(getDashboard(), query), ({ fleet }) =>
    respond(listDeployments(fleet, query, apiUrl.deployments()), json),
  );
});
