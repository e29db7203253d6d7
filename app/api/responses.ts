import { apiUrl } from '@/lib/links/urls';
import { isProblem, type Problem } from '@/lib/share/problem';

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

/** Answers with what a lookup found, or with why it found nothing. */
export function respond<Result>(
  result: Result | Problem,
  answer: (found: Result) => Response | Promise<Response>,
): Response | Promise<Response> {
  return isProblem(result) ? refuse(result) : answer(result);
}

export function refuse({ problem: status, detail, forms }: Problem): Response {
  if (status === 503) return problem(status, `${detail} See ${apiUrl.status()} for why.`, { 'Retry-After': '5' });
  if (forms?.length === 0) return problem(status, detail);
  const help = forms
    ? `Accepted forms: ${forms.join(', ')}.`
    : `See ${apiUrl.deployments({ deleted: true })} for what it has.`;
  return problem(status, `${detail} ${help}`);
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
