import { json, missingDeployment, route } from '@/app/api/responses';
import { type DeploymentRef, refOf } from '@/lib/ref';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<DeploymentRef>(async (params) => {
  const deployment = await getDashboard().deployment(refOf(params));
  return deployment ? json(deployment) : missingDeployment(params);
});
