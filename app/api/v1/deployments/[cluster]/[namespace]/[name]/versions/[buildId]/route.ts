import { json, missing, missingDeployment, route } from '@/app/api/responses';
import { type DeploymentRef, refKey, refOf } from '@/lib/ref';
import { apiUrl } from '@/lib/urls';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<DeploymentRef & { buildId: string }>(async (params) => {
  const deployment = await getDashboard().deployment(refOf(params));
  if (!deployment) return missingDeployment(params);
  const version = deployment.versions.find(({ buildId }) => buildId === params.buildId);
  return version ? json(version) : missing(`build ${params.buildId} of ${refKey(params)}`, apiUrl.deployment(params));
});
