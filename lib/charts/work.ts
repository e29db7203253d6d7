import type { FailureKind, Work } from '../views';

/** So many of so many. What is neither bad nor good is still running. */
export interface Figure {
  bad: number;
  good: number;
  all: number;
  text: string;
}

export interface WorkRow {
  label: string;
  kind: FailureKind;
  /** Null is not measured. */
  read(work: Work): Figure | null;
}

const number = new Intl.NumberFormat('en').format;

function share(bad: number, good: number, all: number): Figure {
  return { bad, good, all, text: all === 0 ? 'none ran' : `${number(bad)} of ${number(all)}` };
}

function running({ workflows }: Work, key: 'stuck' | 'retrying'): Figure | null {
  const count = workflows?.[key] ?? null;
  if (!workflows || count === null) return null;
  if (count === 0) return { bad: 0, good: 0, all: 0, text: workflows.estimated ? 'none in a sample' : 'none' };
  const figure = share(count, 0, workflows.total);
  return workflows.estimated ? { ...figure, text: `about ${figure.text}` } : figure;
}

function attempts(counts: Work['activities']): Figure | null {
  return counts && share(counts.failed, counts.processed - counts.failed, counts.processed);
}

export const workRows: WorkRow[] = [
  {
    label: 'Workflows failed',
    kind: 'workflows',
    read: ({ workflows }) => workflows && share(workflows.failed, workflows.completed, workflows.total),
  },
  { label: 'Workflows stuck', kind: 'workflowTasks', read: (work) => running(work, 'stuck') },
  { label: 'Retrying an activity', kind: 'activities', read: (work) => running(work, 'retrying') },
  { label: 'Workflow tasks failed', kind: 'workflowTasks', read: (work) => attempts(work.workflowTasks) },
  { label: 'Activity attempts failed', kind: 'activities', read: (work) => attempts(work.activities) },
];

export function hasWork({ work }: { work: Work | null }): boolean {
  return work !== null && workRows.some(({ read }) => read(work)?.all);
}
