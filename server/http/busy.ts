import type { IncomingMessage, ServerResponse } from 'node:http';
import { Counter } from 'prom-client';
import { BUSY_PROBLEM, limits } from '@/lib/api/limits';
import { SECOND } from '@/lib/format/time';
import { sendNotice } from './notice';
import { opensPage, refuse } from './refusal';

export const refusedRequests = new Counter({
  name: 'rollcall_http_requests_refused_total',
  help: 'Requests that got a 503 because too many were waiting',
  labelNames: ['route'],
  registers: [],
});

/** Next's router answers a refused navigation by loading the whole page, and so gets the notice too. */
export function refuseBusy(request: IncomingMessage, response: ServerResponse, lane: string): void {
  refusedRequests.inc({ route: lane });
  // Spread out, so that those who were refused together do not return together.
  const seconds = Math.ceil(((1 + Math.random()) * limits.retryMs) / SECOND);
  const detail = 'More requests are waiting than Rollcall can answer soon. It is still watching your workers.';
  response.setHeader('Retry-After', seconds);
  if (opensPage(request)) {
    response.setHeader('Refresh', seconds);
    const lines = [detail, 'This page tries again by itself in a few seconds.'];
    sendNotice(response, { status: 503, title: 'Rollcall is busy', lines, links: [] });
  } else refuse(request, response, { status: 503, type: BUSY_PROBLEM, detail: `${detail} Try again in ${seconds} s.` });
}
