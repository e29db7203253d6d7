import type { Dashboard } from '../api/dashboard';
import { apiUrl, pageUrl, served } from '../links/urls';
import { fromHistory } from '../share/lookup';
import { isProblem, type Problem } from '../share/problem';
import type { Activity } from '../views';
import { cursorOf, readActivityQuery } from './query';

/** The page of activity that a URL's query asks for. */
export async function findActivity(dashboard: Dashboard, params: URLSearchParams): Promise<Activity | Problem> {
  const query = readActivityQuery(params, dashboard.status());
  if (isProblem(query)) return query;
  const found = await fromHistory(dashboard, dashboard.activity(query), pageUrl.fleet());
  if (isProblem(found)) return found;
  const { hasMore, entries, ...rest } = found;
  const { namespace, owner, limit, open } = query;
  const last = entries.at(-1);
  // The next page is of this stretch, though the clock has moved on.
  const same = {
    from: rest.from,
    to: rest.to,
    namespace,
    owner,
    open: open ? 'true' : undefined,
    limit: String(limit),
  };
  return {
    ...rest,
    entries: entries.map((entry) => ({ ...entry, url: served(entry.url) })),
    next: hasMore && last ? apiUrl.activity({ ...same, cursor: cursorOf(last) }) : null,
  };
}
