import type { StreamSubject } from './dashboard';
import { type DeploymentRef, refKey } from './ref';

type Query = Record<string, string | undefined>;

function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  return search.size > 0 ? `${path}?${search}` : path;
}

function refPath({ cluster, namespace, name }: DeploymentRef): string {
  return [cluster, namespace, name].map(encodeURIComponent).join('/');
}

export const pageUrl = {
  fleet: (query: { q?: string; namespace?: string } = {}): string => withQuery('/', query),
  deployment: (ref: DeploymentRef): string => `/d/${refPath(ref)}`,
  version: (ref: DeploymentRef, buildId: string): string => `/d/${refPath(ref)}/v/${encodeURIComponent(buildId)}`,
  platform: (): string => '/platform',
  rules: (q?: string): string => withQuery('/rules', { q }),
  rule: (id: string): string => `/rules/${encodeURIComponent(id)}`,
};

export const apiUrl = {
  deployments: ({ deleted = false } = {}): string =>
    withQuery('/api/v1/deployments', { deleted: deleted ? 'true' : undefined }),
  deployment: (ref: DeploymentRef): string => `/api/v1/deployments/${refPath(ref)}`,
  version: (ref: DeploymentRef, buildId: string): string =>
    `/api/v1/deployments/${refPath(ref)}/versions/${encodeURIComponent(buildId)}`,
  timeline: (ref: DeploymentRef): string => `/api/v1/deployments/${refPath(ref)}/timeline`,
  findings: (): string => '/api/v1/findings',
  status: (): string => '/api/v1/status',
  openApi: (): string => '/api/v1/openapi.json',
  stream: (subject: StreamSubject): string =>
    withQuery('/api/v1/stream', {
      subject: subject === 'status' ? subject : undefined,
      deployment: typeof subject === 'string' ? undefined : refKey(subject),
    }),
};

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
