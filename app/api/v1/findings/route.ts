import { json, route } from '@/app/api/responses';
import { compareFindings } from '@/lib/findings/cards';
import { openFindings } from '@/lib/fleet/filter';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(() => {
  const dashboard = getDashboard();
  return json({
    findings: openFindings(dashboard.fleet().deployments, dashboard.status().findings).sort(compareFindings),
  });
});
