import { once } from 'node:events';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { generate } from 'selfsigned';
import type { Lab } from '../lab/index';

export interface TlsFront {
  hostPort: string;
  /** One self-signed pair serves as authority, server and client. */
  cert: string;
  key: string;
  close(): void;
}

/** The dev server speaks no TLS. This lets through to it only a client that shows the certificate. */
export async function startTlsFront(lab: Lab): Promise<TlsFront> {
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'localhost' }], {
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] },
    ],
  });
  const temporalPort = Number(lab.temporal.address.split(':')[1]);
  const server = createServer({ cert, key, ca: cert, requestCert: true, ALPNProtocols: ['h2'] }, (client) =>
    pipeline(client, connect(temporalPort, '127.0.0.1'), client, () => {}),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { hostPort: `localhost:${(server.address() as AddressInfo).port}`, cert, key, close: () => server.close() };
}
