import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { restrictDashboard } from '@/lib/access/dashboard';
import type { Dashboard } from '@/lib/api/dashboard';
import { limits } from '@/lib/api/limits';
import type { Scope } from '@/lib/api/scope';
import { USER_HEADER } from '@/lib/api/user';
import { SECOND } from '@/lib/format/time';
import { noteConnection } from '../event-loop';
import { urlHost } from '../ip';
import { withDashboard } from '../monitor/accessor';
import { StartupError } from '../startup-error';
import { refuseBusy } from './busy';
import { laneOf } from './lanes';
import { pathOf } from './path';
import { findRefusal, redirect, refuse, refuseUnreadable } from './refusal';
import { RequestQueue } from './request-queue';
import { setSecurityHeaders } from './security-headers';
import { shareReads } from './shared-reads';
import { type Site, withBasePath, withoutBasePath } from './site';
import { Streams } from './streams';

/** What the sender of the request may see. With null, the request has been answered. */
export type Gate = (request: IncomingMessage, response: ServerResponse) => Promise<Scope | null>;

export interface Pages {
  /** The request has passed the sign-in, and its address has no base path. */
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  close(): Promise<void>;
}

export interface HttpServer {
  port: number;
  url: string;
  /** Until this is called, only the probes answer; other requests wait. */
  serve(pages: Pages, dashboard: Dashboard): void;
  /** Ends the streams, and answers the requests that it has taken. Those still need the dashboard and its database. */
  close(): Promise<void>;
}

const DRAIN_MS = 2 * SECOND;

function listenError({ code, message }: NodeJS.ErrnoException, host: string, port: number): StartupError {
  if (code === 'EADDRINUSE') {
    return new StartupError(`Port ${port} on ${host} is in use. Stop what holds it, or pick another with --port.`);
  }
  if (code === 'EACCES') return new StartupError(`This user may not listen on port ${port}. Pick a higher --port.`);
  return new StartupError(`Cannot listen on ${host} (${message}). Give --host an address of this machine.`);
}

export async function listen(site: Site, gate: Gate, log: Logger, bounds = limits): Promise<HttpServer> {
  const queue = new RequestQueue(bounds);
  const streams = new Streams(bounds);
  let pages: Pages | null = null;
  let announce: (served: [Pages, Dashboard]) => void;
  const ready = new Promise<[Pages, Dashboard]>((resolve) => {
    announce = resolve;
  });

  function probe(path: string, response: ServerResponse): void {
    // A source that is down does not make us unready: an outage is when people need us.
    const good = path === '/healthz' || pages !== null;
    response.writeHead(good ? 200 : 503, { 'Content-Type': 'text/plain', 'Cache-Control': 'no-store' });
    response.end(good ? 'ok\n' : 'starting\n');
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    setSecurityHeaders(request, response);
    delete request.headers[USER_HEADER];
    const inside = withoutBasePath(request.url ?? '', site.basePath);
    request.url = inside ?? request.url;
    const refusal = findRefusal(request, site);
    if (refusal) return refuse(request, response, refusal);

    const path = pathOf(request);
    if (path === '/healthz' || path === '/readyz') return probe(path, response);
    // The kubelet and Prometheus call the pod itself, and know no base path.
    if (inside === null && path !== '/metrics') {
      if (path === '/') return redirect(response, withBasePath(request.url ?? '/', site.basePath));
      return refuse(request, response, { status: 404, detail: `Rollcall is served under ${site.basePath}.` });
    }
    const scope = await gate(request, response);
    if (!scope) return;
    const [{ handle }, dashboard] = await ready;
    const respond = async (): Promise<void> => {
      // Node counts only bytes that the viewer takes. Without this, a full socket would be waited on for ever.
      response.setTimeout(bounds.stalledMs, () => response.destroy());
      const visible = restrictDashboard(dashboard, scope);
      if (path === '/api/v1/stream') streams.answer(request, response, visible);
      else await withDashboard(visible, () => handle(request, response));
    };
    const lane = laneOf(path);
    if (lane === null) return respond();
    if (!(await queue.run(lane, response, respond)) && !request.socket.destroyed) refuseBusy(request, response, lane);
  }

  // Longer than the 60 s of common load balancers, which otherwise reuse a connection as we close it.
  const keepAliveTimeout = 75 * SECOND;
  const server = createServer({ keepAliveTimeout, maxHeaderSize: limits.headerBytes }, (request, response) => {
    answer(request, response).catch((err: unknown) => {
      // Not the query, which in a sign-in's callback holds a code.
      log.error({ err, url: pathOf(request) }, 'Could not answer a request');
      if (response.headersSent) response.destroy();
      else refuse(request, response, { status: 500, detail: 'Rollcall could not answer. Its log says why.' });
    });
  });
  server.on('clientError', refuseUnreadable).on('connection', noteConnection);
  try {
    await once(server.listen(site.port, site.host), 'listening');
  } catch (error) {
    throw listenError(error as NodeJS.ErrnoException, site.host, site.port);
  }

  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://${urlHost(site.host)}:${port}${site.basePath}`,
    serve(prepared, dashboard) {
      pages = prepared;
      announce([prepared, shareReads(dashboard)]);
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      const sweep = setInterval(() => {
        streams.endAll();
        server.closeIdleConnections();
      }, 50);
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(cutOff);
      await pages?.close();
    },
  };
}
