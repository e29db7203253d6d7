import { isGrpcServiceError } from '@temporalio/client';
import type { Problem, ProblemKind } from '@/lib/observation';
import { clip, messageOf } from '@/lib/text';

const grpc = { deadline: 4, notFound: 5, denied: 7, exhausted: 8, unavailable: 14, unauthenticated: 16 } as const;

/** A failure that we found before any call was made. */
export class AccessError extends Error {
  constructor(
    readonly kind: ProblemKind,
    message: string,
  ) {
    super(message);
  }
}

function codeOf(error: unknown): number | null {
  return isGrpcServiceError(error) ? error.code : null;
}

/** The namespace's limit. One deployment's own workflow being busy has the same code, and concerns only its reads. */
export function isRefusal(error: unknown): boolean {
  return (
    isGrpcServiceError(error) && error.code === grpc.exhausted && !/issued to Worker Deployment/.test(error.details)
  );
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
  if (code === grpc.exhausted) return 'rate-limited';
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
