import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** The network between a client and a server on loopback, for a test to count on or break. */
export interface Relay {
  port: number;
  /** How many were ever made. */
  connections(): number;
  /** Connections stay open, on both sides, and nothing passes. */
  freeze(): void;
  /** Ends every connection, and each new one. */
  cut(): void;
  mend(): void;
  close(): void;
}

export async function startRelay(toPort: number): Promise<Relay> {
  const sockets = new Set<Socket>();
  let state: 'open' | 'frozen' | 'cut' = 'open';
  let connections = 0;
  const held: (() => void)[] = [];
  const pass = (step: () => void): void => (state === 'frozen' ? void held.push(step) : step());

  function forward(from: Socket, to: Socket): void {
    sockets.add(from);
    from.setNoDelay();
    from.on('data', (data) => pass(() => to.write(data)));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      pass(() => to.end());
    });
  }

  const server = createServer((client) => {
    connections++;
    if (state === 'cut') return void client.destroy();
    const upstream = connect(toPort, '127.0.0.1');
    forward(client, upstream);
    forward(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  function cut(): void {
    state = 'cut';
    for (const socket of sockets) socket.destroy();
  }

  return {
    port: (server.address() as AddressInfo).port,
    connections: () => connections,
    freeze() {
      state = 'frozen';
    },
    cut,
    mend() {
      state = 'open';
      for (const step of held.splice(0)) step();
    },
    close() {
      cut();
      server.close();
    },
  };
}
