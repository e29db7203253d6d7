import { once } from 'node:events';
import { type OutgoingHttpHeaders, request } from 'node:http';
import PQueue from 'p-queue';
import type { Answer } from './ask';
import { appRoutes, fillRoute, serverRoutes } from './routes';

export interface Subject {
  cluster: string;
  namespace: string;
  name: string;
  buildId: string;
  owner: string;
}

export interface Step {
  route: string;
  path: string;
  /** As the browser asks for a page when a link is followed. */
  rsc: boolean;
}

/** Every route, at each moment, with every parameter that could lead to `subject`. */
export function stepsTo(subject: Subject, moments: string[]): Step[] {
  const { cluster, namespace, name, buildId, owner } = subject;
  const values: Record<string, string> = { ...subject, build: buildId, id: 'ControllerDown', path: name };
  const valueFor = (parameter: string): string => {
    const value = values[parameter];
    if (value === undefined) throw new Error(`Give the walk a value for the route parameter "${parameter}"`);
    return value;
  };
  const about = `deployment=${cluster}/${namespace}/${name}`;
  const frozen = moments.map((at) => `at=${at}`);
  const queries = ['', ...frozen, `deleted=true&${about}&build=${buildId}`, `${about}&${frozen.at(-1)}`];
  const filters = [
    `namespace=${namespace}`,
    `owner=${owner}`,
    `cluster=${cluster}&q=${name}`,
    'view=wall&subject=overview',
    'to=1.12.0',
    'subject=fleet',
    // Most names hold this letter, and a path that is one letter off gets suggestions.
    `subject=overview&q=e&limit=5&path=/d/${cluster}/${namespace}/${name}x`,
  ];
  const pages = [...appRoutes('/page'), '/[name]'];
  return [...pages, ...appRoutes('/route'), ...serverRoutes()].flatMap((route) => {
    const step = (query: string, rsc = false): Step => ({ route, path: `${fillRoute(route, valueFor)}?${query}`, rsc });
    const isAboutOne = /\[name\]|\[id\]/.test(route);
    return [
      ...[...queries, ...(isAboutOne ? [] : filters)].map((query) => step(query)),
      ...(pages.includes(route) ? [step('_rsc', true)] : []),
    ];
  });
}

/** Of a stream it reads up to the second status, by when its whole subject has come. */
async function take(url: string, headers: OutgoingHttpHeaders): Promise<Answer> {
  const [response] = await once(request(url, { headers }).end(), 'response');
  let body = '';
  for await (const piece of response.setEncoding('utf8')) {
    body += piece;
    const end = /^event: status\n.*?\n\n(?=event: status)/s.exec(body)?.[0];
    if (end) return { status: response.statusCode, headers: response.headers, body: end };
  }
  // On a busy machine a request can wait too long for its turn.
  if (response.statusCode === 503 && body.includes('More requests are waiting')) return take(url, headers);
  return { status: response.statusCode, headers: response.headers, body };
}

/** Many at once, so that one viewer's requests are answered in between another's. */
export function walk(url: string, steps: Step[], headers: OutgoingHttpHeaders): Promise<(Step & Answer)[]> {
  return new PQueue({ concurrency: 25 }).addAll(
    steps.map((step) => async () => ({
      ...step,
      ...(await take(url + step.path, { ...headers, accept: 'text/html', ...(step.rsc && { rsc: '1' }) })),
    })),
  );
}
