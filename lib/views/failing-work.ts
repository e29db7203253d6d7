import type { Work } from './work';

const rules = ['WorkflowTasksFailing', 'WorkflowsFailing', 'ActivitiesFailing'];

/** For a finding, or its event on the timeline. */
export function isAboutWork({ rule = '' }: { rule?: string | undefined }): boolean {
  return rules.includes(rule);
}

/** Those that failed, are stuck or keep retrying. One run can be both stuck and retrying. */
export function troubledRuns({ total, failed, stuck, retrying }: NonNullable<Work['workflows']>): number {
  return Math.min(total, failed + (stuck ?? 0) + (retrying ?? 0));
}
