import type { ReadPlan } from '@/lib/assess/plan';

/** Up to so many in a Temporal namespace, describing each in every poll interval costs under one call a second. */
export const FEW_DEPLOYMENTS = 10;

/** A plan, with what only the reader knows of the namespace. */
export interface PacedPlan extends ReadPlan {
  /** The namespace has more than a few deployments, so its routings are listed. */
  isCrowded: boolean;
  /** It never started, and gets only what the others leave. */
  isIdle: boolean;
}

export function pacePlan(plan: ReadPlan, isCrowded: boolean, isListed: boolean): PacedPlan {
  if (!isCrowded || !plan.unstarted || isListed) return { isCrowded, isIdle: false, ...plan };
  return {
    isCrowded,
    isIdle: true,
    ...plan,
    queues: plan.queues.map(({ name, type }) => ({ name, type, pace: 'normal', serving: false })),
    leftovers: undefined,
    calmPollAgeMs: 0,
  };
}
