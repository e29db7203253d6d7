import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Config } from '../cli/config';
import { isLoopback } from './loopback';

export interface Refusal {
  status: number;
  detail: string;
}

function hostname(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}

function isWellFormed(url: string): boolean {
  try {
    return url.startsWith('/') && !decodeURIComponent(url.split('?')[0] ?? '').includes('\0');
  } catch {
    return false;
  }
}

/** Why a request may not reach the pages, if it may not. */
export function findRefusal(request: IncomingMessage, config: Pick<Config, 'host' | 'publicUrl'>): Refusal | null {
  // Any website can point its own name at 127.0.0.1 and read us through a visitor's browser.
  const asked = hostname(`http://${request.headers.host ?? ''}`);
  if (isLoopback(config.host) && !isLoopback(asked) && !(config.publicUrl && asked === hostname(config.publicUrl))) {
    const detail = 'Rollcall answers to localhost only. To reach it under another name, start it with --public-url.';
    return { status: 403, detail };
  }
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    return { status: 405, detail: 'Rollcall is read-only: it answers GET and HEAD.' };
  }
  if (!isWellFormed(request.url ?? '')) {
    const detail =
      'This address is not validly percent-encoded. The link may have been cut short; a literal % is written %25. ' +
      'Every deployment is listed at /.';
    return { status: 400, detail };
  }
  return null;
}

/** An RFC 9457 problem for the API, and plain text for people. */
export function refuse(request: IncomingMessage, response: ServerResponse, { status, detail }: Refusal): void {
  const api = request.url?.startsWith('/api/');
  if (status === 405) response.setHeader('Allow', 'GET, HEAD');
  response.writeHead(status, { 'Content-Type': api ? 'application/problem+json' : 'text/plain; charset=utf-8' });
  response.end(
    api ? JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail }) : `${detail}\n`,
  );
}
