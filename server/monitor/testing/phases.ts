import type { Dashboard } from '@/lib/api/dashboard';
import type { DeploymentRef } from '@/lib/observation/ref';
import { phaseSchema } from '@/lib/views/common';

/** The phases on a deployment's timeline, such as "v2 ramping 10". */
export async function phasesOf(dashboard: Dashboard, ref: DeploymentRef): Promise<string[]> {
  const { events = [] } = (await dashboard.timeline(ref)) ?? {};
  return events
    .filter(({ kind }) => phaseSchema.safeParse(kind).success)
    .map(({ buildId, kind, percentage }) => [buildId, kind, percentage].filter(Boolean).join(' '));
}
