import { json, missingDeployment, route } from '@/app/api/responses';
import { type DeploymentRef, refOf } from '@/lib/ref';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<DeploymentRef>(async (params) => {
  const timeline = await getDashboard().timeline(refOf(params));
  return timeline ? json(timeline) : missingDeployment(params);
});
