import { json, problem, route } from '@/app/api/responses';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route((_, query) => {
  const deleted = query.get('deleted') ?? 'false';
  if (deleted !== 'true' && deleted !== 'false') return problem(400, 'The parameter "deleted" must be true or false.');
  const { deployments } = getDashboard().fleet();
  return json({ deployments: deployments.filter(({ deletedAt }) => deleted === 'true' || deletedAt === null) });
});
