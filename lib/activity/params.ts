import type { ActivityParams } from '../links/urls';

const names = ['from', 'to', 'last', 'namespace', 'owner', 'limit', 'cursor'] as const;

/** What the page asks of the API. On a frozen page, the stretch ends at its moment. */
export function activityParams(query: Pick<URLSearchParams, 'get'>): ActivityParams {
  const params: ActivityParams = {};
  for (const name of names) {
    const value = query.get(name) || (name === 'to' && query.get('at'));
    if (value) params[name] = value;
  }
  return params;
}
