import type { Dashboard } from '../api/dashboard';
import { limits } from '../api/limits';
import { filterFleet, isShown, readFleetFilter } from '../fleet/filter';
import { ruleReference } from '../rules/reference';
import { findFleet } from '../share/lookup';
import { isProblem, type Problem } from '../share/problem';
import { findActivity } from './find';
import { recap, recordedNote } from './recap';

export interface Recap {
  /** Qualifies "Last 12 h". */
  note: string;
  text: string;
}

/** The fleet page's line of activity, for the filter and the moment of its query. */
export async function findRecap(dashboard: Dashboard, query: URLSearchParams): Promise<Recap | Problem> {
  const filter = readFleetFilter(query);
  const { owner, namespace, q, show } = filter;
  const found = q || show !== 'all' ? await findFleet(dashboard, query) : undefined;
  if (isProblem(found)) return found;
  const only =
    found && filterFleet(found.fleet.deployments, filter, ruleReference).filter((each) => isShown(each, show));
  const to = query.get('at') ?? '';
  const recount = only || to ? { only } : undefined;
  const params = Object.entries({ owner, namespace, to, limit: String(recount ? limits.activityEntries : 0) });
  const activity = await findActivity(dashboard, new URLSearchParams(params.filter(([, value]) => value)));
  return isProblem(activity) ? activity : { note: recordedNote(activity), text: recap(activity, recount) };
}
