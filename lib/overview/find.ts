import type { Dashboard } from '../api/dashboard';
import { type Found, findAt } from '../share/lookup';
import type { Problem } from '../share/problem';
import type { Overview } from '../views';
import { readOverviewQuery } from './query';

/** What the fleet page shows at this address. */
export function findOverview(
  dashboard: Dashboard,
  query: URLSearchParams,
): Promise<(Found & { overview: Overview }) | Problem> {
  return findAt(dashboard, query, (at) => dashboard.overview(readOverviewQuery(query), at));
}
