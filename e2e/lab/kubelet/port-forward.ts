import type { IncomingMessage } from 'node:http';
import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { constants, deflateRawSync } from 'node:zlib';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Pod } from './types';

const webSockets = new WebSocketServer({ noServer: true });
const spdy = { control: 0x8003_0000, synStream: 1, synReply: 2, reset: 3, ping: 6, fin: 1 };

/** A container with `LAB_PORT_7233=41234` listens on 7233, and the loopback port 41234 answers for it. */
function listeners({ spec }: Pod): Map<number, number> {
  const variables = spec.containers.flatMap(({ env = [] }) => env).filter(({ name }) => name.startsWith('LAB_PORT_'));
  return new Map(variables.map(({ name, value }) => [Number(name.slice('LAB_PORT_'.length)), Number(value)]));
}

/** Channel 0 carries data and channel 1 errors. Each starts with the port's number. */
function overWebSocket(client: WebSocket, port: number, realPort: number | undefined): void {
  const send = (channel: number, body: Buffer): void => client.send(Buffer.concat([Buffer.of(channel), body]));
  const refuse = (): void => send(1, Buffer.from(`error forwarding port ${port}: connection refused`));
  for (const channel of [0, 1]) send(channel, Buffer.of(port & 0xff, port >> 8));
  client.on('error', () => client.terminate());
  if (!realPort) {
    refuse();
    client.close();
    return;
  }
  const server = connect(realPort, '127.0.0.1');
  server.on('data', (chunk) => send(0, chunk));
  server.on('error', refuse).on('close', () => client.close());
  client.on('message', (message: Buffer) => server.write(message.subarray(1))).on('close', () => server.destroy());
}

/**
 * As much of SPDY as kubectl needs. Headers are not unpacked, so every stream that brings data goes to the pod's first
 * port, and one that ends without any is an error stream.
 */
function overSpdy(client: Duplex, realPort: number): void {
  const servers = new Map<number, Socket>();
  const noHeaders = deflateRawSync(Buffer.alloc(4), { finishFlush: constants.Z_SYNC_FLUSH });
  let zlibHeader = Buffer.of(0x78, 0x01);
  let unread = Buffer.alloc(0);
  const send = (first: number, flags: number, body: Buffer): void => {
    const header = Buffer.alloc(8);
    header.writeUInt32BE(first);
    header.writeUInt32BE(flags * 2 ** 24 + body.length, 4);
    client.write(Buffer.concat([header, body]));
  };
  const onData = (stream: number, isLast: boolean, body: Buffer): void => {
    const finish = (): void => send(stream, spdy.fin, Buffer.alloc(0));
    if (body.length > 0 && !servers.has(stream)) {
      const server = connect(realPort, '127.0.0.1').on('data', (chunk) => send(stream, 0, chunk));
      servers.set(stream, server.on('error', () => undefined).on('close', finish));
    }
    const server = servers.get(stream);
    if (!isLast) server?.write(body);
    else if (server) server.end(body);
    else finish();
  };
  const onControl = (type: number, body: Buffer): void => {
    if (type === spdy.ping) send(spdy.control + type, 0, body);
    if (type === spdy.reset) servers.get(body.readUInt32BE())?.destroy();
    if (type !== spdy.synStream) return;
    send(spdy.control + spdy.synReply, 0, Buffer.concat([body.subarray(0, 4), zlibHeader, noHeaders]));
    zlibHeader = Buffer.alloc(0);
  };
  const headers = ['Connection: Upgrade', 'Upgrade: SPDY/3.1', 'X-Stream-Protocol-Version: portforward.k8s.io'];
  client.write(['HTTP/1.1 101 Switching Protocols', ...headers, '', ''].join('\r\n'));
  client.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 8 && unread.length >= 8 + unread.readUIntBE(5, 3)) {
      const first = unread.readUInt32BE();
      const body = unread.subarray(8, 8 + unread.readUIntBE(5, 3));
      if (first >= spdy.control) onControl(first - spdy.control, body);
      else onData(first, unread[4] === spdy.fin, body);
      unread = unread.subarray(8 + body.length);
    }
  });
  client.on('end', () => client.destroy());
  client.on('close', () => {
    for (const server of servers.values()) server.destroy();
  });
}

/** The far end of the API server's port-forward: WebSocket for the dashboard, SPDY for kubectl. */
export function forwardPort(pod: Pod, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const ports = listeners(pod);
  const [first] = ports.values();
  if (request.headers.upgrade?.toLowerCase() === 'websocket') {
    const port = Number(new URL(request.url ?? '', 'https://127.0.0.1').searchParams.get('port'));
    webSockets.handleUpgrade(request, socket, head, (client) => overWebSocket(client, port, ports.get(port)));
  } else if (first) {
    overSpdy(socket, first);
  } else {
    socket.destroy();
  }
}
