import { provesAbsence } from '@/lib/fleet/filter';
import { type DeploymentRef, refKey } from '@/lib/ref';
import { apiUrl } from '@/lib/urls';
import { getDashboard } from '@/server/monitor/accessor';

const titles = {
  400: 'Bad Request',
  404: 'Not Found',
  500: 'Internal Server Error',
  503: 'Service Unavailable',
};

export function json(body: unknown): Response {
  return Response.json(body, { headers: { 'Cache-Control': 'no-store' } });
}

/** RFC 9457. */
export function problem(status: keyof typeof titles, detail: string, headers: Record<string, string> = {}): Response {
  return Response.json(
    { type: 'about:blank', title: titles[status], status, detail },
    { status, headers: { 'Content-Type': 'application/problem+json', 'Cache-Control': 'no-store', ...headers } },
  );
}

/** "Cannot see" is never "gone". */
export function missing(what: string, seeUrl: string): Response {
  const { listing } = getDashboard().status();
  if (provesAbsence(listing)) return problem(404, `Rollcall has no record of ${what}. See ${seeUrl} for those it has.`);
  const detail = `Rollcall cannot see yet whether ${what} exists: its list of WorkerDeployments is not complete (${listing}). See ${apiUrl.status()} for why.`;
  return problem(503, detail, { 'Retry-After': '5' });
}

export function missingDeployment(ref: DeploymentRef): Response {
  return missing(`deployment ${refKey(ref)}`, apiUrl.deployments({ deleted: true }));
}

type Handler<Params> = (request: Request, context: { params: Promise<Params> }) => Promise<Response>;

/** Makes a failure a problem too, where Next would send an empty 500. */
export function route<Params>(
  answer: (params: Params, query: URLSearchParams) => Response | Promise<Response>,
): Handler<Params> {
  return async (request, { params }) => {
    try {
      return await answer(await params, new URL(request.url).searchParams);
    } catch (error) {
      console.error(error);
      return problem(500, 'Rollcall failed to answer. Its log has the cause.');
    }
  };
}
