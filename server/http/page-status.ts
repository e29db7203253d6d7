import type { Dashboard } from '@/lib/dashboard';
import { findReport } from '@/lib/report/find';
import { findRule } from '@/lib/rules/reference';
import { findFleet, findInClusters, findVerdict } from '@/lib/share/lookup';
import { isProblem } from '@/lib/share/problem';
import { decodeSegment } from '@/lib/urls';
import type { Pages } from './server';

/** Makes the lookup that the page at this path will make. */
async function lookUp(dashboard: Dashboard, { pathname, searchParams: query }: URL): Promise<unknown> {
  const [section, ...parts] = pathname.split('/').slice(1).map(decodeSegment);
  if (section === 'go' && parts.length >= 2) {
    const [namespace = '', name = '', ...build] = parts;
    return findInClusters(dashboard, { namespace, name, buildId: build.join('/') || undefined }, query);
  }
  if (section === 'd') {
    const [cluster = '', namespace = '', name = '', , buildId, report] = parts;
    if (buildId && report) return findReport(dashboard, { cluster, namespace, name, buildId }, query);
    return findVerdict(dashboard, { cluster, namespace, name, buildId }, query);
  }
  if (section === 'rules' && parts[0] && !findRule(parts[0])) return { problem: 404 };
  return section === '' || section === 'platform' || section === 'rules' ? findFleet(dashboard, query) : null;
}

/**
 * A Next page cannot answer 400, and its `notFound()` sends an empty body for scripts to fill.
 * So our pages draw their problems as content, and the status is set here.
 */
export function withPageStatus(handle: Pages['handle'], dashboard: Dashboard): Pages['handle'] {
  return async (request, response) => {
    // Next's own navigation wants the content only. If the lookup fails, so does the page, which says so.
    const url = new URL(`http://rollcall${request.url}`);
    const result = request.headers.rsc ? null : await lookUp(dashboard, url).catch(() => null);
    // "Cannot see yet" is a page that opens by itself later, and proxies replace the body of a 503.
    if (isProblem(result) && result.problem !== 503) {
      let status: number = result.problem;
      Object.defineProperty(response, 'statusCode', {
        get: () => status,
        set: (code: number) => {
          status = code === 200 ? result.problem : code;
        },
      });
    }
    return handle(request, response);
  };
}
