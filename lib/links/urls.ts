import { type DeploymentRef, refKey } from '../observation/ref';
import type { StreamSubject } from '../views';

type Query = Record<string, string | undefined>;

/** `last` is a duration such as `7d`, in place of `from`. */
export type ActivityParams = Partial<
  Record<'from' | 'to' | 'last' | 'namespace' | 'owner' | 'open' | 'limit' | 'cursor', string>
>;

/** Written into the pages by their build. In the command it is empty: the server strips it from each request. */
export const basePath: string = process.env.BUILT_BASE_PATH ?? '';

/** One of our paths as the browser must ask for it. Next's links and router do this themselves. */
export function served(path: string): string {
  return basePath + path;
}

const api = served('/api/v1');

function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  return search.size > 0 ? `${path}?${search}` : path;
}

function refPath({ cluster, namespace, name }: DeploymentRef): string {
  return [cluster, namespace, name].map(encodeURIComponent).join('/');
}

/** Without the base path, which Next's router, `served` or `linkBase` adds. */
export const pageUrl = {
  fleet: (query: { view?: 'wall'; show?: string; owner?: string; namespace?: string; q?: string } = {}): string =>
    withQuery('/', query),
  deployment: (ref: DeploymentRef): string => `/d/${refPath(ref)}`,
  version: (ref: DeploymentRef, buildId: string): string => `/d/${refPath(ref)}/v/${encodeURIComponent(buildId)}`,
  subject: (ref: DeploymentRef, buildId?: string): string =>
    buildId === undefined ? pageUrl.deployment(ref) : pageUrl.version(ref, buildId),
  report: (ref: DeploymentRef, buildId: string, tz?: string): string =>
    withQuery(`${pageUrl.version(ref, buildId)}/report`, { tz }),
  go: (namespace: string, name: string, buildId?: string): string =>
    `/go/${[namespace, name, ...(buildId === undefined ? [] : [buildId])].map(encodeURIComponent).join('/')}`,
  /** Of the fleet under `filter`, without a `ref`. `shown` only keeps caches from reusing the picture of another time. */
  preview: (ref: DeploymentRef | undefined, build: string | undefined, shown?: string, filter?: Query): string =>
    withQuery('/preview.png', { deployment: ref && refKey(ref), build, ...filter, shown }),
  activity: (query: ActivityParams = {}): string => withQuery('/activity', query),
  platform: (cluster?: string): string => withQuery('/platform', { cluster }),
  rules: (q?: string): string => withQuery('/rules', { q }),
  rule: (id: string): string => `/rules/${encodeURIComponent(id)}`,
};

export const authPaths = { signIn: '/auth/sign-in', callback: '/auth/callback', signOut: '/auth/sign-out' };

/** With the base path, ready to fetch. */
export const apiUrl = {
  deployments: ({ deleted = false } = {}): string =>
    withQuery(`${api}/deployments`, { deleted: deleted ? 'true' : undefined }),
  deployment: (ref: DeploymentRef): string => `${api}/deployments/${refPath(ref)}`,
  version: (ref: DeploymentRef, buildId: string): string =>
    `${api}/deployments/${refPath(ref)}/versions/${encodeURIComponent(buildId)}`,
  report: (ref: DeploymentRef, buildId: string, tz?: string): string =>
    withQuery(`${apiUrl.version(ref, buildId)}/report`, { tz }),
  samples: (ref: DeploymentRef, from: string, to?: string): string =>
    withQuery(`${apiUrl.deployment(ref)}/samples`, { from, to }),
  activity: (query: ActivityParams = {}): string => withQuery(`${api}/activity`, query),
  findings: (): string => `${api}/findings`,
  status: (): string => `${api}/status`,
  openApi: (): string => `${api}/openapi.json`,
  stream: (subject: StreamSubject, { lean = false } = {}): string =>
    withQuery(`${api}/stream`, {
      subject: subject === 'status' ? subject : undefined,
      deployment: typeof subject === 'string' ? undefined : refKey(subject),
      lean: lean && typeof subject !== 'string' ? 'true' : undefined,
    }),
};

const ui = served('/api/ui');

/** What only our own pages ask for. These routes change with the pages. `search` is as `overviewSearch` writes it. */
export const uiUrl = {
  overviewStream: (search: string): string => `${api}/stream?subject=overview${search && `&${search}`}`,
  overview: (search: string): string => `${ui}/overview${search && `?${search}`}`,
  search: (q: string): string => withQuery(`${ui}/search`, { q }),
  recap: (filter: Query): string => withQuery(`${ui}/recap`, filter),
  missing: (path: string): string => withQuery(`${ui}/missing`, { path }),
  upgradeBlockers: (): string => `${ui}/upgrade-blockers`,
};

/** One of our paths, frozen at an instant, or live with null. */
export function atMoment(url: string, at: string | null): string {
  const [path = '', search] = url.split('?');
  const query = new URLSearchParams(search);
  if (at === null) query.delete('at');
  else query.set('at', at);
  // A colon needs no escape in a query, and people read these links.
  return query.size > 0 ? `${path}?${String(query).replaceAll('%3A', ':')}` : path;
}

/** The base of the links that we hand out, with no closing slash. */
export function linkBase(publicUrl: string | null, headers: Pick<Headers, 'get'>): string {
  const scheme = headers.get('x-forwarded-proto')?.startsWith('https') ? 'https' : 'http';
  return publicUrl ?? `${scheme}://${headers.get('host')}${basePath}`;
}

/** The inverse of `apiUrl.stream`. Null when the query names no subject that we have. */
export function parseStreamSubject(query: URLSearchParams): StreamSubject | null {
  const subject = query.get('subject');
  const deployment = query.get('deployment');
  if (deployment === null)
    return subject === null || subject === 'fleet' ? 'fleet' : subject === 'status' ? subject : null;
  const [cluster, namespace, name, ...rest] = deployment.split('/');
  return subject === null && cluster && namespace && name && rest.length === 0 ? { cluster, namespace, name } : null;
}

/** A malformed escape stays as written, and so matches nothing. */
export function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** Links come from settings and upstream, so any other scheme is shown as text. */
export function isWebUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
