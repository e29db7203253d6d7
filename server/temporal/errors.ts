import { isGrpcServiceError } from '@temporalio/client';
import { clip, messageOf } from '@/lib/format/text';
import type { AccessBlock, Problem, ProblemKind } from '@/lib/observation';
import type { Dial } from './channel';

const grpc = {
  invalid: 3,
  deadline: 4,
  notFound: 5,
  denied: 7,
  exhausted: 8,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** A failure that we found before any call was made. */
export class AccessError extends Error {
  constructor(
    readonly kind: ProblemKind,
    message: string,
    readonly obstacle?: AccessBlock,
    /** Kubernetes did not answer, which says nothing against a connection that is already open. */
    readonly isPassing = false,
  ) {
    super(message);
  }
}

export class MissingApi extends Error {}

/** Older servers lack the method, have it switched off, or do not know the search attributes of versioning. */
export function isMissingApi(error: unknown): error is { details: string } {
  if (!isGrpcServiceError(error)) return false;
  const { code, details } = error;
  // gRPC gives a proxy's HTTP 404 the same code as a missing method.
  if (code === grpc.unimplemented) return !/HTTP status code/.test(details);
  if (code === grpc.invalid) return /search attribute/i.test(details) && /Temporal(Work|Reported)/.test(details);
  return /deployment.* (disabled|not allowed|not enabled) (on|for) this namespace/i.test(details);
}

/** A shorter word in a header, such as `Bearer` or a team's name, is no token, and hiding it would garble the text. */
const headerToken = /\S{8,}/g;

/** A proxy may quote the key or the header that it refuses. */
export function withoutSecrets(error: unknown, { apiKey, metadata = {} }: Dial['options']): unknown {
  if (!isGrpcServiceError(error)) return error;
  const { 'temporal-namespace': _, ...headers } = metadata;
  const tokens = Object.values(headers).flatMap((value) => String(value).match(headerToken) ?? []);
  for (const secret of typeof apiKey === 'string' ? [apiKey, ...tokens] : tokens) {
    error.details = error.details.replaceAll(secret, '…');
  }
  return error;
}

export function isTimeout(error: unknown): boolean {
  return codeOf(error) === grpc.deadline;
}

export function isTransportFailure(error: unknown): boolean {
  const code = codeOf(error);
  return code === grpc.unavailable || code === grpc.deadline;
}

function codeOf(error: unknown): number | null {
  return isGrpcServiceError(error) ? error.code : null;
}

/** A reply over our own size limit has the code of a rate limit. */
const TOO_LARGE = /message larger than max/;

/** It says nothing of other reads: a name that Temporal does not allow, a busy deployment, or a reply that is too large. */
export function concernsOneRead(error: unknown): boolean {
  if (!isGrpcServiceError(error)) return false;
  const { code, details } = error;
  return code === grpc.invalid || /issued to Worker Deployment/.test(details) || TOO_LARGE.test(details);
}

export function isTooLarge(error: unknown): boolean {
  return isGrpcServiceError(error) && error.code === grpc.exhausted && TOO_LARGE.test(error.details);
}

/** The server does not take such a request, and would not if asked again. */
export function isRejection(error: unknown): boolean {
  const codes: (number | null)[] = [grpc.invalid, grpc.notFound, grpc.denied, grpc.unimplemented];
  return codes.includes(codeOf(error)) && !isNamespaceMissing(error);
}

/** The namespace's limit. */
export function isRefusal(error: unknown): boolean {
  return codeOf(error) === grpc.exhausted && !concernsOneRead(error);
}

/** A missing namespace has the same code as a missing deployment, version or workflow. */
function isNamespaceMissing(error: unknown): boolean {
  if (!isGrpcServiceError(error) || error.code !== grpc.notFound) return false;
  const details = error.metadata.get('grpc-status-details-bin').join();
  return details.includes('NamespaceNotFoundFailure') || /^Namespace .* is not found/.test(error.details);
}

/** Null for an object that Temporal does not have. */
export function nullIfMissing(error: unknown): null {
  if (codeOf(error) === grpc.notFound && !isNamespaceMissing(error)) return null;
  throw error;
}

function kindOf(error: unknown, text: string): ProblemKind {
  if (error instanceof AccessError) return error.kind;
  const code = codeOf(error);
  if (code === grpc.deadline) return 'timeout';
  if (code === grpc.denied) return 'forbidden';
  if (code === grpc.exhausted) return TOO_LARGE.test(text) ? 'other' : 'rate-limited';
  if (code === grpc.unauthenticated) return 'credentials';
  if (isNamespaceMissing(error)) return 'not-found';
  if (/Name resolution failed|ENOTFOUND|EAI_AGAIN/.test(text)) return 'dns';
  if (/certificate|\bSSL\b|\bTLS\b|\bPEM\b/i.test(text)) return 'tls';
  if (/ETIMEDOUT|EHOSTUNREACH|ENETUNREACH/.test(text)) return 'timeout';
  return code === grpc.unavailable && /ECONNREFUSED|ECONNRESET|Connection dropped/.test(text) ? 'refused' : 'other';
}

export function toProblem(error: unknown, sinceAt: number): Problem {
  const text = isGrpcServiceError(error) ? error.details : messageOf(error);
  return { kind: kindOf(error, text), detail: clip(text.replace(/\.? Resolution note: *$/, ''), 300), sinceAt };
}
