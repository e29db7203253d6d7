import { once } from 'node:events';
import { createServer, type Http2Session, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';

interface Codec {
  decode(bytes: Buffer): { namespace: string };
  encode(message: object): { finish(): Uint8Array };
}

/** Gives the reply, or the code of a gRPC error. */
export type Answer = (method: string, request: { namespace: string }) => object | status;

export interface Listener {
  address: string;
  close(): void;
}

const codecs = proto.temporal.api.workflowservice.v1 as unknown as Record<string, Codec | undefined>;
const headers = { ':status': 200, 'content-type': 'application/grpc' };
/** A flag for compression, and the length. */
const PREFIX_BYTES = 5;

function respond(stream: ServerHttp2Stream, method: string, body: Buffer, answer: Answer): void {
  const [requests, replies] = [codecs[`${method}Request`], codecs[`${method}Response`]];
  const reply = requests ? answer(method, requests.decode(body.subarray(PREFIX_BYTES))) : status.UNIMPLEMENTED;
  if (typeof reply === 'number' || !replies) {
    stream.respond({ ...headers, 'grpc-status': String(reply) }, { endStream: true });
    return;
  }
  const message = replies.encode(reply).finish();
  const frame = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
  frame.writeUInt32BE(message.length, 1);
  stream.respond(headers, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': status.OK }));
  stream.end(frame);
}

/** Temporal's unary calls on bare HTTP/2, because over a thousand a second share their cores with what is measured. */
export async function serveWorkflowService(answer: Answer): Promise<Listener> {
  const sessions = new Set<Http2Session>();
  const server = createServer()
    .on('session', (session) => sessions.add(session.once('close', () => sessions.delete(session))))
    .on('stream', (stream: ServerHttp2Stream, { ':path': path = '' }) => {
      const chunks: Buffer[] = [];
      stream
        .on('error', () => {})
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('end', () => {
          if (stream.closed || stream.destroyed) return;
          respond(stream, path.slice(path.lastIndexOf('/') + 1), Buffer.concat(chunks), answer);
        });
    })
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
