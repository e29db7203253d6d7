import { kubeTime } from './kube';

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export function condition(type: string, holds: boolean, reason?: string, message?: string): Condition {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

/** As Kubernetes does it: other types stay, and the time moves only when the status flips. */
export function mergeConditions(before: Condition[], changes: Condition[]): Condition[] {
  const byType = new Map(before.map((old) => [old.type, old]));
  for (const change of changes) {
    const old = byType.get(change.type);
    const lastTransitionTime = old?.status === change.status ? old.lastTransitionTime : kubeTime();
    byType.set(change.type, { ...change, lastTransitionTime });
  }
  return [...byType.values()];
}
