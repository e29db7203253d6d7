import { once } from 'node:events';
import { WebSocket } from 'ws';

/** Has the Node that listens with `--inspect` on this port collect all its garbage, and gives the bytes that are left. */
export async function liveHeapBytes(port: number): Promise<number> {
  const [target]: { webSocketDebuggerUrl: string }[] = await (await fetch(`http://127.0.0.1:${port}/json`)).json();
  const socket = new WebSocket(target?.webSocketDebuggerUrl ?? '');
  const ask = async (method: string): Promise<{ usedSize: number }> => {
    socket.send(JSON.stringify({ id: 1, method }));
    const [message] = await once(socket, 'message');
    return JSON.parse(String(message)).result;
  };
  await once(socket, 'open');
  try {
    await ask('HeapProfiler.collectGarbage');
    return (await ask('Runtime.getHeapUsage')).usedSize;
  } finally {
    socket.close();
  }
}
