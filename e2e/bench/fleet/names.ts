import type { AppOptions } from '../../lab/controller/types';

export type MemberApp = AppOptions & { temporalNamespace: string };

export const TEAMS = 25;
export const memberBuilds = { draining: '1.0.0-b7c4', current: '1.1.0-f59d' };

/** Members take turns at the Kubernetes namespaces, and at the Temporal ones. */
export function appOf(index: number, temporalNamespaces: string[]): MemberApp {
  return {
    namespace: `team-${index % TEAMS}`,
    name: `worker-${String(index).padStart(3, '0')}`,
    temporalNamespace: temporalNamespaces[index % temporalNamespaces.length] ?? '',
  };
}
