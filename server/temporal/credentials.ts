import { rootCertificates } from 'node:tls';
import type { ConnectionOptions } from '@temporalio/client';
import type { ConnectionAccess } from '../kubernetes/source';
import { hostOf } from './address';
import { AccessError } from './errors';

export type Credentials = Pick<ConnectionOptions, 'tls' | 'apiKey'>;
export type SecretReader = (name: string) => Promise<Map<string, Buffer>>;

export function usesSecrets({ mutualTlsSecret, apiKeySecret, caSecret }: ConnectionAccess): boolean {
  return Boolean(mutualTlsSecret || apiKeySecret || caSecret);
}

/** Authenticates as the controller does for this Connection. */
export async function loadCredentials(access: ConnectionAccess, readSecret: SecretReader): Promise<Credentials> {
  if (!usesSecrets(access) && !access.serverName) return { tls: false };
  const open = (name: string): Promise<Map<string, Buffer>> =>
    readSecret(name).catch((error: Error) => {
      throw new AccessError('credentials', error.message);
    });
  const entry = (secret: Map<string, Buffer>, name: string, key: string): Buffer => {
    const value = secret.get(key);
    if (!value) throw new AccessError('credentials', `Secret ${name} has no key ${key}`);
    return value;
  };
  const read = async (name: string, key: string): Promise<Buffer> => entry(await open(name), name, key);

  const { mutualTlsSecret: mutualName, apiKeySecret, caSecret } = access;
  const mutual = mutualName ? { name: mutualName, secret: await open(mutualName) } : null;
  const ca = caSecret ? await read(caSecret, 'ca.crt') : mutual?.secret.get('ca.crt');
  const apiKey = apiKeySecret ? (await read(apiKeySecret.name, apiKeySecret.key)).toString().trim() : null;
  // gRPC would refuse such a header with an error that quotes it.
  if (apiKey !== null && !/^[ -~]+$/.test(apiKey)) {
    throw new AccessError('credentials', `The API key in Secret ${apiKeySecret?.name} is empty or not printable text`);
  }
  return {
    tls: {
      // The certificate is for the Connection's host, also when a setting has us dial another address.
      serverNameOverride: access.serverName ?? hostOf(access.hostPort),
      ...(ca && { serverRootCACertificate: Buffer.from([...rootCertificates, ca.toString()].join('\n')) }),
      ...(mutual && {
        clientCertPair: {
          crt: entry(mutual.secret, mutual.name, 'tls.crt'),
          key: entry(mutual.secret, mutual.name, 'tls.key'),
        },
      }),
    },
    ...(apiKey !== null && { apiKey }),
  };
}
