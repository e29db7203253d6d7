import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { type ClientOptions, WebSocket } from 'ws';
import { z } from 'zod';
import { formatDuration, SECOND } from '@/lib/format/time';
import { setDeadline } from '../stalls';
import { Credentials } from './credentials';
import { Failure, statusFailure, toFailure } from './failure';
import type { Target } from './kubeconfig';

export type Query = Record<string, string | undefined>;

interface Deadlines {
  /** For the response's headers. */
  answerMs: number;
  /** For the whole response. */
  totalMs: number;
}

const status = z.object({ message: z.string() });

/** The parser's own errors quote the text, which may hold env values. */
export function decode<T>(schema: z.ZodType<T>, body: string): T {
  try {
    return schema.parse(JSON.parse(body));
  } catch {
    throw new Failure('other', 'The answer is not from a Kubernetes API');
  }
}

function statusMessage(body: string): string | undefined {
  try {
    return decode(status, body).message;
  } catch {
    return undefined;
  }
}

function noAnswer(ms: number): Failure {
  return new Failure('timeout', `No answer in ${formatDuration(ms)}`);
}

/**
 * The only way to the API server, which only `create` writes to. Each request has a connection of its own: behind a
 * load balancer, a kept one would lead a renewed watch back to the server that is shutting down.
 */
export class Api {
  private readonly stopper = new AbortController();
  readonly signal: AbortSignal = this.stopper.signal;
  private readonly credentials: Credentials;
  private readonly deadlines: Deadlines;

  constructor(
    private readonly target: Target,
    readMs: number,
  ) {
    this.deadlines = { answerMs: readMs, totalMs: 2 * readMs };
    setMaxListeners(0, this.signal);
    this.credentials = new Credentials(target, this.signal);
  }

  stop(): void {
    this.stopper.abort();
  }

  get<T>(schema: z.ZodType<T>, path: string, query: Query = {}): Promise<T> {
    return this.read(path, query, this.deadlines, async (response) => decode(schema, await text(response)));
  }

  /** Rejects while the server is starting, when it may still deny its CRDs. */
  checkReady(): Promise<void> {
    return this.read('/readyz', {}, this.deadlines, async () => {});
  }

  /** For Events, and only when asked to emit them. */
  async create(path: string, object: object): Promise<void> {
    await this.read(path, {}, this.deadlines, text, JSON.stringify(object));
  }

  /** Hands a successful response to `consume`. Rejects only with a `Failure`. */
  async read<T>(
    path: string,
    query: Query,
    deadlines: Deadlines,
    consume: (response: IncomingMessage) => Promise<T>,
    body?: string,
  ): Promise<T> {
    const url = this.url(path, query);
    const options = await this.credentials.requestOptions();
    let request: http.ClientRequest | undefined;
    let timedOut: Failure | undefined;
    let giveUp: (failure: Failure) => void = () => undefined;
    const expire = (ms: number): (() => void) =>
      setDeadline(() => {
        timedOut = noAnswer(ms);
        request?.destroy(timedOut);
        // A request that still waits for its proxy has no socket, and reports nothing when destroyed.
        giveUp(timedOut);
      }, ms);
    const cancelAnswer = expire(deadlines.answerMs);
    const cancelTotal = expire(deadlines.totalMs);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        giveUp = reject;
        const transport = url.protocol === 'http:' ? http : https;
        const method = body === undefined ? 'GET' : 'POST';
        request = transport.request(url, { ...options, method, signal: this.signal }, resolve).on('error', reject);
        if (body !== undefined) request.setHeader('Content-Type', 'application/json');
        request.end(body);
      });
      cancelAnswer();
      if (response.statusCode === 200 || response.statusCode === 201) return await consume(response);
      throw await this.refusal(response);
    } catch (error) {
      throw timedOut ?? toFailure(error);
    } finally {
      cancelAnswer();
      cancelTotal();
      request?.destroy();
    }
  }

  /** Opens a WebSocket with the same credentials and proxy. Rejects only with a `Failure`. */
  async upgrade(path: string, query: Query, protocol: string): Promise<WebSocket> {
    const options = { ...(await this.credentials.requestOptions()), perMessageDeflate: false } as ClientOptions;
    return new Promise((resolve, reject) => {
      const socket = new WebSocket(this.url(path, query), protocol, options);
      const fail = (error: unknown): void => {
        cancel();
        reject(toFailure(error));
        socket.terminate();
      };
      const stop = (): void => fail(this.signal.reason);
      const cancel = setDeadline(() => fail(noAnswer(this.deadlines.answerMs)), this.deadlines.answerMs);
      this.signal.addEventListener('abort', stop);
      socket.on('error', fail).on('close', () => this.signal.removeEventListener('abort', stop));
      socket.on('unexpected-response', (_, response) => this.refusal(response).then(fail, fail));
      socket.on('open', () => {
        cancel();
        // Else a message that came with the handshake is gone before the caller can listen.
        socket.pause();
        resolve(socket);
      });
      if (this.signal.aborted) stop();
    });
  }

  private url(path: string, query: Query): URL {
    const url = new URL(this.target.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    return url;
  }

  private async refusal(response: IncomingMessage): Promise<Failure> {
    if (response.statusCode === 401) this.credentials.refused();
    const retryAfterMs = (Number(response.headers['retry-after']) || 0) * SECOND;
    return statusFailure(response.statusCode ?? 0, statusMessage(await text(response)), retryAfterMs);
  }
}
