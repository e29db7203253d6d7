import { clip } from '@/lib/format/text';
import type { ProblemKind } from '@/lib/observation';

/** A failed read. Its message is safe to show: it never holds a credential or an object's contents. */
export class Failure extends Error {
  constructor(
    readonly kind: ProblemKind,
    message: string,
    readonly status: number | null = null,
    readonly retryAfterMs = 0,
  ) {
    super(clip(message));
  }
}

const kindByStatus: Record<number, ProblemKind> = {
  401: 'credentials',
  403: 'forbidden',
  404: 'not-found',
  429: 'rate-limited',
  504: 'timeout',
};

export function statusFailure(status: number, message: string | undefined, retryAfterMs = 0): Failure {
  return new Failure(kindByStatus[status] ?? 'other', message ?? `HTTP ${status}`, status, retryAfterMs);
}

const kindByCode: [RegExp, ProblemKind][] = [
  [/^(ECONNREFUSED|EHOSTUNREACH|ENETUNREACH)$/, 'refused'],
  [/^(ENOTFOUND|EAI_)/, 'dns'],
  [/^ETIMEDOUT$/, 'timeout'],
  [/CERT|TLS|SSL|^EPROTO$|^UNABLE_TO_/, 'tls'],
];

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  // A name with several addresses fails once for each, under an empty message.
  if (error instanceof AggregateError) return toFailure(error.errors[0]);
  const { code = '', message = String(error) } = error as NodeJS.ErrnoException;
  if (code === 'ECONNRESET') return new Failure('other', 'The connection was cut');
  return new Failure(kindByCode.find(([pattern]) => pattern.test(code))?.[1] ?? 'other', message);
}
