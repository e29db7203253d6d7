import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createSecureServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { generate } from 'selfsigned';
import type { Lab } from '../lab/index';

export interface Pair {
  cert: string;
  key: string;
}

/** Who is let through: the holder of this certificate, or of this API key. */
export type Admission = { cert: string } | { apiKey: string };

export interface FrontCall {
  authorization: string | undefined;
  namespace: string | undefined;
  admitted: boolean;
}

/** Its own pair is self-signed, and so serves as the authority too. */
export interface TlsFront extends Pair {
  hostPort: string;
  calls: FrontCall[];
  /** Revokes what was admitted so far, and cuts the connections that a certificate opened. */
  admit(admission: Admission): void;
}

const UNAUTHENTICATED = 16;

export async function selfSigned(name: string, endsAt?: number): Promise<Pair> {
  // OpenSSL tries only one of the trusted certificates that have the same subject.
  const { cert, private: key } = await generate([{ name: 'commonName', value: randomUUID() }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ...(endsAt && { notBeforeDate: new Date('2020-01-01'), notAfterDate: new Date(endsAt) }),
    extensions: [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames: [{ type: 2, value: name }] },
    ],
  });
  return { cert, key };
}

function relay(call: ServerHttp2Stream, headers: IncomingHttpHeaders, temporal: ReturnType<typeof connect>): void {
  const request = temporal.request({ ...headers, ':scheme': 'http' });
  let trailers = {};
  request.on('trailers', (received) => {
    trailers = received;
  });
  request.on('response', (response) => {
    if (call.destroyed) return;
    const isWhole = 'grpc-status' in response;
    call.respond(response, { endStream: isWhole, waitForTrailers: !isWhole });
    if (!isWhole) request.pipe(call.on('wantTrailers', () => call.sendTrailers(trailers)));
  });
  call.pipe(request.on('error', () => call.destroy()));
}

/**
 * The dev server speaks no TLS and checks no keys, so this does both in front of it. By default it admits only a
 * client that shows the front's own certificate. Like Temporal Cloud, it wants the namespace header with an API key.
 */
export async function startTlsFront(lab: Lab, first?: Admission, name = 'localhost'): Promise<TlsFront> {
  const own = await selfSigned(name);
  let admission = first ?? { cert: own.cert };
  const context = (): object => ({ ...own, ...('cert' in admission && { ca: admission.cert }) });
  const calls: FrontCall[] = [];
  const sockets = new Set<TLSSocket>();
  const cut = (): void => {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  };
  const requestCert = 'cert' in admission;
  const server = createSecureServer({ ...context(), requestCert, rejectUnauthorized: requestCert });
  server.on('secureConnection', (socket) => sockets.add(socket));
  server.on('session', (session) => {
    const temporal = connect(`http://${lab.temporal.address}`).on('error', () => session.destroy());
    session.on('close', () => temporal.destroy());
    session.on('stream', (call, headers) => {
      const { authorization, 'temporal-namespace': namespace } = headers;
      const admitted = 'cert' in admission || (authorization === `Bearer ${admission.apiKey}` && Boolean(namespace));
      calls.push({ authorization, namespace: namespace?.toString(), admitted });
      call.on('error', () => undefined);
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'Bad key' };
      if (admitted) relay(call, headers, temporal);
      else call.resume().respond(refusal, { endStream: true });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onStop(() => {
    server.close();
    cut();
  });
  const { port } = server.address() as AddressInfo;
  return {
    ...own,
    hostPort: `localhost:${port}`,
    calls,
    admit(next) {
      admission = next;
      if (!requestCert) return;
      server.setSecureContext(context());
      cut();
    },
  };
}
