import type { Hit } from '../findings/rule';
import type { Problem, ProblemKind } from '../observation';
import { thresholds } from '../settings/thresholds';

export const trouble: Record<ProblemKind, string> = {
  refused: 'the connection is refused',
  dns: 'its name does not resolve',
  tls: 'the TLS handshake fails',
  timeout: 'it does not answer',
  credentials: 'the credentials do not work',
  forbidden: 'access is forbidden',
  'rate-limited': 'it is rate-limiting us',
  'not-found': 'it does not exist',
  'clock-skew': 'its clock differs from ours',
  other: 'it answers with an error',
};

/** A problem's own start is lost when Rollcall restarts, so the finding's age counts too. */
export function escalation({ sinceAt }: Problem, now: number): Pick<Hit, 'severity' | 'warnsAfterMs'> {
  const warnsAfterMs = thresholds.sourceWarningMs;
  return { severity: now - sinceAt >= warnsAfterMs ? 'warning' : 'info', warnsAfterMs };
}

export function lastGood(at: number | null): { text: string; at?: number } {
  return at === null ? { text: 'It has not been read since Rollcall started.' } : { text: 'Last good reading:', at };
}
