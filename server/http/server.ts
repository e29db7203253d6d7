import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Logger } from 'pino';
import { SECOND } from '@/lib/time';
import type { Config } from '../cli/config';
import { StartupError } from '../startup-error';
import { findRefusal, refuse } from './refusal';
import { setSecurityHeaders } from './security-headers';

export interface Pages {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  close(): Promise<void>;
}

export interface HttpServer {
  port: number;
  url: string;
  /** Until this is called, only the probes answer; other requests wait. */
  serve(pages: Pages): void;
  /** `endStreams` must end every event stream, or their connections would never fall idle. */
  close(endStreams: () => Promise<void>): Promise<void>;
}

const DRAIN_MS = 2 * SECOND;

function listenError({ code, message }: NodeJS.ErrnoException, host: string, port: number): StartupError {
  if (code === 'EADDRINUSE') {
    return new StartupError(`Port ${port} on ${host} is in use. Stop what holds it, or pick another with --port.`);
  }
  if (code === 'EACCES') return new StartupError(`This user may not listen on port ${port}. Pick a higher --port.`);
  return new StartupError(`Cannot listen on ${host} (${message}). Give --host an address of this machine.`);
}

export async function listen(config: Pick<Config, 'host' | 'port' | 'publicUrl'>, log: Logger): Promise<HttpServer> {
  let pages: Pages | null = null;
  let announce: (pages: Pages) => void;
  const ready = new Promise<Pages>((resolve) => {
    announce = resolve;
  });

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    setSecurityHeaders(request, response);
    const refusal = findRefusal(request, config);
    if (refusal) return refuse(request, response, refusal);
    const path = request.url?.split('?')[0];
    if (path !== '/healthz' && path !== '/readyz') return (await ready).handle(request, response);
    // A source that is down does not make us unready: an outage is when people need us.
    const good = path === '/healthz' || pages !== null;
    response.writeHead(good ? 200 : 503, { 'Content-Type': 'text/plain', 'Cache-Control': 'no-store' });
    response.end(good ? 'ok\n' : 'starting\n');
  }

  // Longer than the 60 s of common load balancers, which otherwise reuse a connection as we close it.
  const server = createServer({ keepAliveTimeout: 75 * SECOND }, (request, response) => {
    answer(request, response).catch((err: unknown) => {
      log.error({ err, url: request.url }, 'Could not answer a request');
      if (response.headersSent) response.destroy();
      else refuse(request, response, { status: 500, detail: 'Rollcall could not answer. Its log says why.' });
    });
  });
  try {
    await once(server.listen(config.port, config.host), 'listening');
  } catch (error) {
    throw listenError(error as NodeJS.ErrnoException, config.host, config.port);
  }

  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://${isIPv6(config.host) ? `[${config.host}]` : config.host}:${port}`,
    serve(prepared) {
      pages = prepared;
      announce(prepared);
    },
    async close(endStreams) {
      const closed = new Promise((resolve) => server.close(resolve));
      await endStreams();
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(cutOff);
      await pages?.close();
    },
  };
}
