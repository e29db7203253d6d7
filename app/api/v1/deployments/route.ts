import { json, problem, respond, route } from '@/app/api/responses';
import { ownedBy } from '@/lib/fleet/owners';
import { findFleet } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) => {
  const deleted = query.get('deleted') ?? 'false';
  if (deleted !== 'true' && deleted !== 'false') return problem(400, 'The parameter "deleted" must be true or false.');
  return respond(await findFleet(getDashboard(), query), ({ fleet }) =>
    json({
      deployments: ownedBy(fleet.deployments, query.getAll('owner')).filter(
        ({ deletedAt }) => deleted === 'true' || deletedAt === null,
      ),
    }),
  );
});
