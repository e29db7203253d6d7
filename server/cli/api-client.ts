import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { BUSY_PROBLEM } from '@/lib/api/limits';
import { clip, messageOf, withoutFullStop } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';

/** Why a running Rollcall gave no usable answer. */
export class ServerError extends Error {
  constructor(
    message: string,
    /** `refused` lasts. `foreign` is not the Rollcall that we need, which a proxy may also answer during a restart. */
    readonly kind: 'unavailable' | 'refused' | 'foreign',
  ) {
    super(message);
  }
}

const problemSchema = z.object({ type: z.string().optional(), status: z.number(), detail: z.string() });

interface Answer {
  status: number;
  location: URL | null;
  retryMs: number;
  body: unknown;
}

/** Reads the API of a running Rollcall. */
export class ApiClient {
  constructor(
    readonly url: string,
    private readonly token: string | undefined,
    private readonly timeoutMs: number,
  ) {}

  /** Undefined when Rollcall itself answers with one of the `absent` statuses. A busy one is asked again until `endAt`. */
  async get(path: string, absent: number[] = [], endAt = Date.now() + this.timeoutMs): Promise<unknown> {
    const { status, location, retryMs, body } = await this.send(path);
    if (status === 200 && body !== undefined) return body;
    const problem = problemSchema.safeParse(body).data;
    const isBusy = problem?.type === BUSY_PROBLEM;
    if (isBusy && Date.now() + retryMs < endAt) return sleep(retryMs).then(() => this.get(path, absent, endAt));
    if (problem && !isBusy && absent.includes(status)) return undefined;
    const answer = `${status}${problem ? `: ${withoutFullStop(clip(this.masked(problem.detail), 300))}` : ''}`;
    if (status === 401 && !this.token) {
      throw this.error('asks for sign-in (401). Give --api-token or ROLLCALL_API_TOKEN', 'refused');
    }
    if (status === 401) throw this.error('does not accept the token (401). Check --api-token', 'refused');
    if (status === 403) throw this.error(`refuses the request (${answer})`, 'refused');
    if (status >= 500 || status === 429 || status === 408) throw this.error(`answers ${answer}`, 'unavailable');
    if (location) {
      const mend = "Give --server Rollcall's own address, with no sign-in proxy before it";
      throw this.error(
        `redirects to ${location.origin}${location.pathname}, which is not followed. ${mend}`,
        'foreign',
      );
    }
    throw this.error(`does not answer as Rollcall does (${path} gives ${answer}). Check --server`, 'foreign');
  }

  error(text: string, kind: ServerError['kind']): ServerError {
    return new ServerError(this.masked(`${this.url} ${text}`), kind);
  }

  /** Another server may repeat the request's headers in its answer. */
  private masked(text: string): string {
    return this.token ? text.replaceAll(this.token, '***') : text;
  }

  private async send(path: string): Promise<Answer> {
    try {
      const response = await fetch(this.url + path, {
        headers: { accept: 'application/json', ...(this.token && { authorization: `Bearer ${this.token}` }) },
        // The token is for this address alone.
        redirect: 'manual',
        signal: AbortSignal.timeout(this.timeoutMs),
      });
      const { status, headers } = response;
      const location = headers.get('location');
      const body = headers.get('content-type')?.includes('json')
        ? parseJson(await response.text())
        : await response.body?.cancel();
      const retryMs = (Number(headers.get('retry-after')) || 1) * SECOND;
      return { status, location: location ? URL.parse(location, this.url) : null, retryMs, body };
    } catch (error) {
      if (error instanceof Error && error.name === 'TimeoutError') throw this.error('does not answer', 'unavailable');
      const cause = (error instanceof Error && error.cause) || error;
      const [first = cause] = cause instanceof AggregateError ? cause.errors : [];
      throw this.error(`cannot be reached: ${clip(messageOf(first), 200)}`, 'unavailable');
    }
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
