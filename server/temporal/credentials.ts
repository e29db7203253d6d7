import { X509Certificate } from 'node:crypto';
import { createSecureContext, rootCertificates } from 'node:tls';
import type { ConnectionOptions } from '@temporalio/client';
import type { TemporalAccess } from '@/lib/observation';
import { toFailure } from '../kubernetes/failure';
import type { ConnectionAccess } from '../kubernetes/parse/temporal-io';
import type { KubernetesSource } from '../kubernetes/source';
import { AccessError } from './errors';

/** What one place says about authenticating to an address. Held in memory only. */
export interface Credentials {
  from: TemporalAccess['credentialsFrom'];
  tls: boolean;
  serverName: string | null;
  ca: Buffer | null;
  /** `holder` is where it is kept, for messages. */
  pair: { holder: string; crt: Buffer; key: Buffer } | null;
  apiKey: string | null;
  headers: Record<string, string>;
}

export function usesSecrets({ mutualTlsSecret, apiKeySecret, caSecret }: ConnectionAccess): boolean {
  return Boolean(mutualTlsSecret || apiKeySecret || caSecret);
}

export function usesTls(access: ConnectionAccess): boolean {
  return usesSecrets(access) || Boolean(access.serverName);
}

/** Whether they say who we are, rather than only whom to trust. */
export function hasIdentity({ pair, apiKey, headers }: Credentials): boolean {
  return pair !== null || apiKey !== null || Object.keys(headers).length > 0;
}

export function modeOf(has: { apiKey: unknown; pair: unknown; tls: boolean }): TemporalAccess['mode'] {
  if (has.apiKey) return 'api-key';
  if (!has.tls) return 'plaintext';
  return has.pair ? 'mtls' : 'tls';
}

/** gRPC would refuse anything else with an error that quotes it. `what` begins the message. */
export function headerValue(value: Buffer | string, what: string): string {
  const text = value.toString().trim();
  if (/^[ -~]+$/.test(text)) return text;
  throw new AccessError('credentials', `${what} is empty or not printable text`);
}

export function certificateOf({ pair }: Credentials): TemporalAccess['certificate'] {
  try {
    return pair && { holder: pair.holder, endsAt: Date.parse(new X509Certificate(pair.crt).validTo) };
  } catch {
    return null;
  }
}

/** Authenticates as the controller does for this Connection, whose Secrets are in `namespace`. */
export async function connectionCredentials(
  access: ConnectionAccess,
  namespace: string,
  kubernetes: Pick<KubernetesSource, 'readSecret'>,
): Promise<Credentials> {
  const open = (name: string): Promise<Map<string, Buffer>> =>
    kubernetes.readSecret(namespace, name).catch((error: unknown) => {
      const { kind, message, status } = toFailure(error);
      const permission = { verbs: ['get'], resource: 'secrets', namespace, name };
      if (kind === 'forbidden') throw new AccessError(kind, message, { permission });
      throw new AccessError('credentials', message, undefined, status !== 404);
    });
  const entry = (secret: Map<string, Buffer>, name: string, key: string): Buffer => {
    const value = secret.get(key);
    if (!value) throw new AccessError('credentials', `Secret ${name} has no key ${key}`);
    return value;
  };
  const read = async (name: string, key: string): Promise<Buffer> => entry(await open(name), name, key);

  const { mutualTlsSecret: mutualName, apiKeySecret, caSecret, serverName } = access;
  const mutual = mutualName ? { name: mutualName, secret: await open(mutualName) } : null;
  return {
    from: 'connection',
    tls: usesTls(access),
    serverName,
    ca: (caSecret ? await read(caSecret, 'ca.crt') : mutual?.secret.get('ca.crt')) ?? null,
    pair: mutual && {
      holder: `${namespace}/${mutual.name}`,
      crt: entry(mutual.secret, mutual.name, 'tls.crt'),
      key: entry(mutual.secret, mutual.name, 'tls.key'),
    },
    apiKey:
      apiKeySecret &&
      headerValue(await read(apiKeySecret.name, apiKeySecret.key), `The API key in Secret ${apiKeySecret.name}`),
    headers: {},
  };
}

/** `host` is the name to verify unless the credentials have their own, also when another address is dialled. */
export function toConnectionOptions(
  { tls, serverName, ca, pair, apiKey, headers }: Credentials,
  host: string,
): Pick<ConnectionOptions, 'tls' | 'apiKey' | 'metadata'> {
  try {
    if (pair) createSecureContext({ cert: pair.crt, key: pair.key });
  } catch {
    throw new AccessError('credentials', `The certificate in ${pair?.holder} and its key are not a pair in PEM form`);
  }
  return {
    tls: tls && {
      serverNameOverride: serverName ?? host,
      ...(ca && { serverRootCACertificate: Buffer.from([...rootCertificates, ca.toString()].join('\n')) }),
      ...(pair && { clientCertPair: { crt: pair.crt, key: pair.key } }),
    },
    ...(apiKey !== null && { apiKey }),
    metadata: headers,
  };
}
