import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { SECOND } from '@/lib/format/time';
import { freePort } from '../lab/host/sandbox';
import type { Dashboard } from './dashboard';
import type { Options } from './options';

export interface Memory {
  heap: number;
  resident: number;
}

export interface Inspected {
  /** For the one dashboard that is to be measured. */
  options: Options;
  /** What is left once it has collected all its garbage. */
  collect(dashboard: Dashboard): Promise<Memory>;
}

async function liveHeapBytes(port: number): Promise<number> {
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

export async function inspected(options: Options): Promise<Inspected> {
  const port = await freePort();
  return {
    options: { ...options, nodeFlag: [...options.nodeFlag, `--inspect=127.0.0.1:${port}`] },
    async collect(dashboard) {
      const heap = await liveHeapBytes(port);
      // Another thread gives the freed pages back.
      await sleep(SECOND);
      return { heap, resident: dashboard.usage().residentBytes };
    },
  };
}
