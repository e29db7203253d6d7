import { Duplex } from 'node:stream';
import type { Api } from '../api';
import { Failure, toFailure } from '../failure';
import { needing, type PodPort } from './service';

const DATA = 0;
const PORT_BYTES = 2;

/**
 * One TCP connection to a pod. Each message starts with its channel, data or error, and the kubelet starts each
 * channel with the port's number.
 */
export async function forwardPort(api: Api, namespace: string, { pod, port }: PodPort): Promise<Duplex> {
  // A WebSocket opens with GET. Newer API servers ask for `create` as well, as they do of kubectl.
  const socket = await api
    .upgrade(`/api/v1/namespaces/${namespace}/pods/${pod}/portforward`, { ports: String(port) }, 'v4.channel.k8s.io')
    .catch(needing({ verbs: ['get', 'create'], resource: 'pods/portforward', namespace, name: null }));
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => socket.resume(),
    write: (chunk: Buffer, _, done) => socket.send(Buffer.concat([Buffer.of(DATA), chunk]), () => done()),
    final: (done) => {
      socket.close();
      done();
    },
    destroy: (error, done) => {
      socket.terminate();
      done(error);
    },
  });
  const begun = new Set<number | undefined>();
  socket.on('message', (message: Buffer) => {
    const channel = message[0];
    const body = message.subarray(begun.has(channel) ? 1 : 1 + PORT_BYTES);
    begun.add(channel);
    if (body.length === 0) return;
    if (channel !== DATA) stream.destroy(new Failure('refused', `Pod ${namespace}/${pod}: ${body}`));
    else if (!stream.push(body)) socket.pause();
  });
  socket.on('error', (error) => stream.destroy(toFailure(error)));
  socket.on('close', () => stream.push(null));
  return stream;
}
