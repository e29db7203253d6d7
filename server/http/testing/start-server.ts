import type { ServerResponse } from 'node:http';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { limits } from '@/lib/api/limits';
import { wholeScope } from '@/lib/api/scope';
import { type Gate, type HttpServer, listen } from '../server';

/** With no sign-in. `arrived` has our end of each request but the probes. */
export async function startServer(
  bounds: Partial<typeof limits> = {},
): Promise<{ server: HttpServer; arrived: ServerResponse[] }> {
  const arrived: ServerResponse[] = [];
  const gate: Gate = async (_, response) => {
    arrived.push(response);
    return wholeScope();
  };
  const site = { host: '127.0.0.1', port: 0, publicUrl: null, basePath: '', auth: { mode: 'none' } } as const;
  const server = await listen(site, gate, pino({ enabled: false }), { ...limits, ...bounds });
  onTestFinished(() => {
    for (const response of arrived) response.destroy();
    return server.close();
  });
  return { server, arrived };
}
