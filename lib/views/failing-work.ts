const rules = ['WorkflowTasksFailing', 'WorkflowsFailing', 'ActivitiesFailing'];

/** For a finding, or its event on the timeline. */
export function isAboutWork({ rule = '' }: { rule?: string | undefined }): boolean {
  return rules.includes(rule);
}
