import { type Coverage, hasStatus, type WorkerDeployment, type Workload } from '@/lib/observation';
import type { Entry } from './collection';

/** All that goes by one name. During the rename of controller 1.7, both kinds exist and mean one deployment. */
export interface Pair {
  modern: Entry<WorkerDeployment> | undefined;
  legacy: Entry<WorkerDeployment> | undefined;
  /** The Deployments that either owns. */
  children: Entry<Workload>[];
}

/** An owner that we cannot see is taken at its name, so no child is lost while the controller moves it. */
export function pairUp(modern: Pair['modern'], legacy: Pair['legacy'], named: Entry<Workload>[]): Pair {
  const children = named.filter(({ owner }) => ((owner?.legacy ? legacy : modern)?.uid ?? owner?.uid) === owner?.uid);
  return { modern, legacy, children };
}

/**
 * The one whose status counts. People create the WorkerDeployment before they upgrade the controller, so the legacy
 * object counts until its twin has a status. Neither does while the watch that could overrule it has yet to answer.
 */
export function governing(
  { modern, legacy, children }: Pair,
  coverage: { modern: Coverage; legacy: Coverage },
): Entry<WorkerDeployment> | undefined {
  if (modern && (modern.value === null || hasStatus(modern.value))) return modern;
  if (coverage.modern === 'loading' || coverage.legacy === 'loading') return undefined;
  // Its status froze at the migration, and would bring a deleted deployment back as an outage.
  const isLeftover = !modern && legacy?.migrated && !children.some(({ owner }) => owner?.legacy);
  return isLeftover ? undefined : (legacy ?? modern);
}
