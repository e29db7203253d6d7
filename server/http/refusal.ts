import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { limits } from '@/lib/api/limits';
import { authPaths } from '@/lib/links/urls';
import { isLoopback } from '../ip';
import { pathOf } from './path';
import type { Site } from './site';

export const CHALLENGE = 'Bearer realm="Rollcall"';

export interface Refusal {
  status: number;
  detail: string;
  /** Of the problem, where a program must tell it from others with that status. */
  type?: string;
}

function hostname(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}

function isWellFormed(path: string): boolean {
  try {
    return path.startsWith('/') && !decodeURIComponent(path).includes('\0');
  } catch {
    return false;
  }
}

/** Why a request may not reach the pages, if it may not. */
export function findRefusal(request: IncomingMessage, site: Site): Refusal | null {
  // Any website can point its own name at 127.0.0.1 and read us through a visitor's browser.
  const asked = hostname(`http://${request.headers.host ?? ''}`);
  if (isLoopback(site.host) && !isLoopback(asked) && !(site.publicUrl && asked === hostname(site.publicUrl))) {
    const detail = 'Rollcall answers to localhost only. To reach it under another name, start it with --public-url.';
    return { status: 403, detail };
  }
  const signsOut = site.auth.mode === 'oidc' && request.method === 'POST' && request.url === authPaths.signOut;
  if (request.method !== 'GET' && request.method !== 'HEAD' && !signsOut) {
    return { status: 405, detail: 'Rollcall is read-only: it answers GET and HEAD.' };
  }
  if ((request.url?.length ?? 0) > limits.urlLength) {
    return { status: 414, detail: `This address is too long. Rollcall reads at most ${limits.urlLength} characters.` };
  }
  if (!isWellFormed(pathOf(request))) {
    const detail =
      'This address is not validly percent-encoded. The link may have been cut short; a literal % is written %25. ' +
      `Every deployment is listed at ${site.basePath || '/'}.`;
    return { status: 400, detail };
  }
  return null;
}

export function isForPrograms({ url = '' }: IncomingMessage): boolean {
  return /^\/(api\/|(metrics|preview\.png)(\?|$))/.test(url);
}

/** Only a browser that is opening a page can follow a redirect to a provider, or read a page of ours. */
export function opensPage(request: IncomingMessage): boolean {
  const { accept = '', rsc } = request.headers;
  return accept.includes('text/html') && !rsc && !isForPrograms(request) && !request.url?.startsWith('/_next/');
}

/** An RFC 9457 problem for programs, and plain text for people. */
export function refuse(request: IncomingMessage, response: ServerResponse, refusal: Refusal): void {
  const { status, detail, type = 'about:blank' } = refusal;
  const api = isForPrograms(request);
  if (status === 405) response.setHeader('Allow', 'GET, HEAD');
  if (status === 401) response.setHeader('WWW-Authenticate', CHALLENGE);
  const contentType = api ? 'application/problem+json' : 'text/plain; charset=utf-8';
  response.writeHead(status, { 'Content-Type': contentType, 'Cache-Control': 'no-store' });
  response.end(api ? JSON.stringify({ type, title: STATUS_CODES[status], status, detail }) : `${detail}\n`);
}

export function redirect(response: ServerResponse, url: string): void {
  response.writeHead(302, { Location: url, 'Cache-Control': 'no-store' }).end();
}

const unreadable: Record<string, Refusal> = {
  HPE_HEADER_OVERFLOW: {
    status: 431,
    detail: `The address and headers, cookies included, are too long. Rollcall reads at most ${limits.headerBytes} bytes.`,
  },
  ERR_HTTP_REQUEST_TIMEOUT: { status: 408, detail: 'The request took too long to arrive.' },
};

/** For what never became a request, which Node would refuse without a word. */
export function refuseUnreadable({ code = '' }: NodeJS.ErrnoException, socket: Duplex): void {
  const { status, detail } = unreadable[code] ?? { status: 400, detail: 'This is not an HTTP/1 request.' };
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: text/plain`;
  if (socket.writable) socket.write(`${head}\r\nContent-Length: ${detail.length + 1}\r\n\r\n${detail}\n`);
  socket.destroy();
}
