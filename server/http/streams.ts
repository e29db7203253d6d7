import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Dashboard } from '@/lib/api/dashboard';
import type { limits } from '@/lib/api/limits';
import { parseStreamSubject } from '@/lib/links/urls';
import { readOverviewQuery } from '@/lib/overview/query';
import type { StreamEvent } from '@/lib/views';
import { leanly } from './lean-stream';
import { refuse } from './refusal';
import { Backlog } from './stream-backlog';
import { piecesOf } from './stream-frames';

/** Sends the present state and then every change. Returns the way to stop. */
type Subscribe = (send: (event: StreamEvent) => void, onFault: () => void) => () => void;

const headers = {
  'Content-Type': 'text/event-stream; charset=utf-8',
  // Compression and proxy buffers would hold events back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

function subscriptionOf(query: URLSearchParams, dashboard: Dashboard): Subscribe | null {
  if (query.get('subject') === 'overview' && !query.has('deployment'))
    return (send, onFault) => dashboard.followOverview(readOverviewQuery(query), send, onFault);
  const subject = parseStreamSubject(query);
  const isLean = query.get('lean') === 'true';
  return subject && ((send) => dashboard.subscribe(subject, isLean ? leanly(send) : send));
}

/** Server-sent events. Nothing is encoded or written for a viewer until it has taken what it was last sent. */
export class Streams {
  private readonly viewers = new Set<ServerResponse>();
  /** The frames that sockets have yet to take, oldest first, and whose sockets those are. */
  private readonly unread = new Map<Uint8Array, Set<ServerResponse>>();
  private unreadBytes = 0;

  constructor(private readonly bounds: Pick<typeof limits, 'viewers' | 'unreadBytes'>) {}

  answer(request: IncomingMessage, response: ServerResponse, dashboard: Dashboard): void {
    const query = new URL(request.url ?? '', 'http://localhost').searchParams;
    const subscribe = subscriptionOf(query, dashboard);
    const lean = query.get('lean') ?? 'false';
    if (!subscribe) {
      const detail =
        'Give either subject=fleet, subject=overview, subject=status or deployment=cluster/namespace/name.';
      refuse(request, response, { status: 400, detail });
    } else if (lean !== 'true' && lean !== 'false') {
      refuse(request, response, { status: 400, detail: 'The parameter "lean" must be true or false.' });
    } else if (this.viewers.size >= this.bounds.viewers) {
      const detail = `Rollcall streams to at most ${this.bounds.viewers} viewers at once. Try again later, or add a replica.`;
      // Not 503, which a page could not tell from a proxy that has lost us.
      refuse(request, response.setHeader('Retry-After', 5), { status: 429, detail });
    } else if (request.method === 'HEAD') response.writeHead(200, headers).end();
    else if (!request.socket.destroyed) this.open(response.writeHead(200, headers), subscribe);
  }

  endAll(): void {
    for (const response of this.viewers) response.end();
  }

  private open(response: ServerResponse, subscribe: Subscribe): void {
    const { socket } = response.req;
    let backlog = new Backlog();
    let pieces: Iterator<string | Uint8Array, undefined> | undefined;
    let isWaiting = false;
    let release = (): void => {};

    const write = (): void => {
      while (!isWaiting && !response.writableEnded && !socket.destroyed) {
        const piece = pieces?.next().value;
        if (piece === undefined) {
          const event = backlog.take();
          pieces = event && piecesOf(event);
          if (!event) return;
        } else if (!response.write(piece)) {
          isWaiting = true;
          if (typeof piece !== 'string') release = this.hold(piece, response);
        }
      }
    };
    response.on('drain', () => {
      release();
      // A socket with room drains without a turn of the event loop.
      setImmediate(() => {
        isWaiting = false;
        if (backlog.hasOverflowed && this.viewers.has(response)) {
          unsubscribe();
          backlog = new Backlog();
          unsubscribe = open();
        }
        write();
      });
    });

    const send = (event: StreamEvent): void => {
      backlog.add(event);
      write();
    };
    const open = (): (() => void) => subscribe(send, () => response.end());
    let unsubscribe = open();
    this.viewers.add(response);
    const leave = (): void => {
      if (!this.viewers.delete(response)) return;
      socket.off('close', leave);
      release();
      unsubscribe();
    };
    // A pipelined response hears nothing of its connection's end, and a connection can outlive a stream that we end.
    socket.once('close', leave);
    response.once('close', leave);
  }

  /** Past the limit, hangs up on those who are furthest behind. They start afresh when they reconnect. */
  private hold(frame: Uint8Array, response: ServerResponse): () => void {
    const holders = this.unread.get(frame) ?? new Set();
    if (holders.size === 0) this.unreadBytes += frame.byteLength;
    this.unread.set(frame, holders.add(response));
    for (const [oldest, behind] of this.unread) {
      if (this.unreadBytes <= this.bounds.unreadBytes || oldest === frame) break;
      for (const each of behind) {
        this.release(oldest, each);
        each.req.socket.destroy();
      }
    }
    return () => this.release(frame, response);
  }

  private release(frame: Uint8Array, response: ServerResponse): void {
    const holders = this.unread.get(frame);
    if (!holders?.delete(response) || holders.size > 0) return;
    this.unread.delete(frame);
    this.unreadBytes -= frame.byteLength;
  }
}
