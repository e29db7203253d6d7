import type { FailureKind } from '../views';
import { ratio, type Share } from './evidence';
import type { Signal } from './figures';

export function count(value: number): string {
  return Math.round(value).toLocaleString('en');
}

export function outOf({ failed, runs }: Share): string {
  return `${count(failed)} of ${count(runs)}`;
}

/** Never 0% or 100% by rounding. */
export function percent(share: Share): string {
  const value = 100 * ratio(share);
  if (value > 0 && value < 1) return 'under 1%';
  return `${value > 99 ? Math.floor(value) : Math.round(value)}%`;
}

/** What a build does: "fails 41 of 46 workflows". */
export function fails(kind: FailureKind, signal: Signal): string {
  if (signal.unit === 'attempts') {
    return `fails ${outOf(signal)} ${kind === 'activities' ? 'activity' : 'workflow task'} attempts`;
  }
  const runs = `${signal.weight > 1 ? 'about ' : ''}${outOf(signal)} workflows`;
  return {
    workflows: `fails ${runs}`,
    workflowTasks: `leaves ${runs} stuck`,
    activities: `keeps failing an activity in ${runs}`,
  }[kind];
}
