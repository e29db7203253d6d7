import type { DeploymentRef } from '@/lib/observation/ref';
import type { AppOptions } from '../../lab/controller/types';

export type MemberApp = AppOptions & { temporalNamespace: string };

export const TEAMS = 25;
/** They follow those of the generated history. */
export const memberBuilds = { draining: '2.0.0-b7c4', current: '2.1.0-f59d' };

export function refOf(index: number): DeploymentRef {
  return { cluster: 'lab', namespace: `team-${index % TEAMS}`, name: `worker-${String(index).padStart(3, '0')}` };
}

/** Members take turns at the Kubernetes namespaces, and at the Temporal ones. */
export function appOf(index: number, temporalNamespaces: string[]): MemberApp {
  const { namespace, name } = refOf(index);
  return { namespace, name, temporalNamespace: temporalNamespaces[index % temporalNamespaces.length] ?? '' };
}
