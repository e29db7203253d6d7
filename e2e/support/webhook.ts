import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Finding } from '../../lib/views';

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

/** A chat's incoming webhook, on loopback. */
export async function startReceiver(): Promise<Receiver> {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    receiver.messages.push(JSON.parse(body || '{}'));
    receiver.headers.push(request.headers);
    receiver.answer(response);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const receiver: Receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks/${WEBHOOK_SECRET}`,
    messages: [],
    headers: [],
    answer: (response) => void response.end('ok'),
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}
