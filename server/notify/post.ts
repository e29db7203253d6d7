import { request as httpRequest, type IncomingMessage, STATUS_CODES } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { formatDuration, SECOND } from '@/lib/format/time';
import type { Failure } from '@/lib/notify/delivery';
import type { Message } from '@/lib/notify/outbox';
import { payloadOf } from '@/lib/notify/payload';
import { readUrlFile, type Webhook } from '../config/notify';

export const ANSWER_MS = 10 * SECOND;

const UNTRUSTED = 'Its certificate is not trusted. For a private CA, set NODE_EXTRA_CA_CERTS';

const networkFaults: Record<string, string> = {
  ECONNREFUSED: 'The connection was refused',
  ECONNRESET: 'The connection was cut',
  ENOTFOUND: 'Its host name was not found',
  EAI_AGAIN: 'Its host name could not be looked up',
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
};

/** What a webhook answers once it has been revoked, which a new URL in its file will mend. */
const revoked = [401, 403, 404, 410];

/** Slack says why in a word, such as `channel_is_archived`. Any other answer may quote the URL. */
async function errorWordOf(response: IncomingMessage, url: string): Promise<string> {
  const { value = '' } = await response[Symbol.asyncIterator]()
    .next()
    .catch(() => ({ value: '' }));
  const word = String(value).trim();
  return /^[a-z]{1,20}(_[a-z]{1,20}){1,5}$/.test(word) && !url.includes(word) ? `: ${word}` : '';
}

async function judge(response: IncomingMessage, url: string, canRotate: boolean): Promise<Failure | null> {
  const { statusCode: status = 0, headers } = response;
  if (status >= 200 && status < 300) return null;
  const answer = `It answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  if (status < 400) return { reason: `${answer}, and redirects are not followed`, isFinal: true };
  const mayPass = status >= 500 || status === 408 || status === 429 || (canRotate && revoked.includes(status));
  return { reason: answer + (await errorWordOf(response, url)), isFinal: !mayPass, retryAfter: headers['retry-after'] };
}

/**
 * One try, which never rejects. Null when the message was taken.
 * Not with `fetch`, which Next replaces, and which refuses a URL with a password in an error that quotes it.
 */
export async function post(
  { url, urlFile, format }: Webhook,
  message: Message,
  { signal, answerMs = ANSWER_MS }: { signal?: AbortSignal; answerMs?: number | undefined } = {},
): Promise<Failure | null> {
  const target = url ? { url } : readUrlFile(urlFile ?? '');
  if ('fault' in target) return { reason: `Its urlFile ${target.fault}`, isFinal: false };
  const timeout = AbortSignal.timeout(answerMs);
  const options = {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'User-Agent': 'Rollcall', 'Idempotency-Key': message.id },
    signal: AbortSignal.any(signal ? [signal, timeout] : [timeout]),
    agent: false,
  };
  let response: IncomingMessage | undefined;
  try {
    const request = /^https:/i.test(target.url) ? httpsRequest : httpRequest;
    response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(target.url, options, resolve)
        .on('error', reject)
        .end(JSON.stringify(payloadOf(message, format)));
    });
    return await judge(response, target.url, urlFile !== null);
  } catch (error) {
    // The error's message names the host, which for some services is the secret.
    const { code = 'unknown cause' } = error as NodeJS.ErrnoException;
    const cut = timeout.aborted ? `No answer in ${formatDuration(answerMs)}` : 'No answer before Rollcall stopped';
    const reason = options.signal.aborted ? cut : (networkFaults[code] ?? `The connection failed (${code})`);
    return { reason, isFinal: false };
  } finally {
    response?.destroy();
  }
}
