import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Finding } from '../../lib/views';
import type { Pair } from './tls-front';

/** The end of every receiver's URL, which must turn up nowhere. */
export const WEBHOOK_SECRET = 'T0K3N-s3cr3t';

/** Either format: Slack's has `text`, and JSON the rest. */
export interface Posted {
  text?: string;
  event?: string;
  owner?: string | null;
  url?: string;
  summary?: string;
  finding?: Finding | null;
}

export interface Receiver {
  url: string;
  /** Every request, whatever it was answered. */
  messages: Posted[];
  headers: IncomingHttpHeaders[];
  /** Replace it to fail, or to hang. */
  answer(response: ServerResponse): void;
  close(): void;
}

/** A chat's incoming webhook, on loopback. With a certificate for localhost, it speaks HTTPS. */
export async function startReceiver(tls?: Pair): Promise<Receiver> {
  const take: RequestListener = async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    receiver.messages.push(JSON.parse(body || '{}'));
    receiver.headers.push(request.headers);
    receiver.answer(response);
  };
  const server = tls ? createTlsServer(tls, take) : createServer(take);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const receiver: Receiver = {
    url: `${tls ? 'https://localhost' : 'http://127.0.0.1'}:${(server.address() as AddressInfo).port}/hooks/${WEBHOOK_SECRET}`,
    messages: [],
    headers: [],
    answer: (response) => void response.end('ok'),
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}
