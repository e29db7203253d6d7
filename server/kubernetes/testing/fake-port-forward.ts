import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';

export interface FakePod {
  name: string;
  ready?: boolean;
  /** The loopback address that answers for its port 7000, which is named `rpc`. */
  backend: string | null;
}

/** An API server on loopback with one Service, `frontend`, in each namespace of `namespaces`. */
export class FakePortForward {
  url = '';
  namespaces = ['temporal'];
  spec: object = { selector: { app: 'frontend' }, ports: [{ port: 7233, targetPort: 'rpc' }] };
  pods: FakePod[] = [];
  /** Paths that match are refused. */
  forbidden: RegExp | null = null;
  readonly requests: { path: string; authorization: string | undefined }[] = [];
  private readonly sockets = new WebSocketServer({ noServer: true });

  async start(): Promise<this> {
    const server = createServer(({ url: path = '', headers: { authorization } }, response) => {
      this.requests.push({ path, authorization });
      const [status, body] = this.answer(path);
      response.writeHead(status).end(JSON.stringify(body));
    });
    server.on('upgrade', (request, socket, head) => {
      const path = request.url ?? '';
      this.requests.push({ path, authorization: request.headers.authorization });
      if (this.forbidden?.test(path)) return void socket.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n');
      const pod = this.pods.find(({ name }) => path.endsWith(`/pods/${name}/portforward?ports=7000`));
      this.sockets.handleUpgrade(request, socket, head, (client) => {
        const send = (channel: number, body: Buffer): void => client.send(Buffer.concat([Buffer.of(channel), body]));
        for (const channel of [0, 1]) send(channel, Buffer.of(0x58, 0x1b));
        if (!pod?.backend) return send(1, Buffer.from('connection refused'));
        const backend = connect(Number(pod.backend.split(':')[1]), '127.0.0.1');
        backend.on('data', (chunk) => send(0, chunk)).on('error', () => client.terminate());
        backend.on('close', () => client.close());
        client.on('message', (message: Buffer) => backend.write(message.subarray(1)));
        client.on('close', () => backend.destroy());
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => {
      this.disconnect();
      server.close().closeAllConnections();
    });
    return this;
  }

  disconnect(): void {
    for (const client of this.sockets.clients) client.terminate();
  }

  private answer(path: string): [number, object] {
    if (this.forbidden?.test(path)) return [403, { message: 'forbidden' }];
    const [, namespace = '', rest] = /^\/api\/v1\/namespaces\/([^/]+)\/(.*)/.exec(path) ?? [];
    if (this.namespaces.includes(namespace) && rest === 'services/frontend') return [200, { spec: this.spec }];
    if (rest !== 'pods?labelSelector=app%3Dfrontend') return [404, { message: 'not found' }];
    const items = this.pods.map(({ name, ready = true }) => ({
      metadata: { name },
      spec: { containers: [{ ports: [{ name: 'rpc', containerPort: 7000 }] }] },
      status: { conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
    }));
    return [200, { items }];
  }
}
