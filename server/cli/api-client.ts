import { z } from 'zod';
import { clip, messageOf, withoutFullStop } from '@/lib/format/text';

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

const problemSchema = z.object({ status: z.number(), detail: z.string() });

/** Reads the API of a running Rollcall. */
export class ApiClient {
  constructor(
    readonly url: string,
    private readonly token: string | undefined,
    private readonly timeoutMs: number,
  ) {}

  /** Undefined when Rollcall itself answers with one of the `absent` statuses. */
  async get(path: string, absent: number[] = []): Promise<unknown> {
    const { status, location, body } = await this.send(path);
    if (status === 200 && body !== undefined) return body;
    const problem = problemSchema.safeParse(body).data;
    if (problem && absent.includes(status)) return undefined;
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

  private async send(path: string): Promise<{ status: number; location: URL | null; body: unknown }> {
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
      return { status, location: location ? URL.parse(location, this.url) : null, body };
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
