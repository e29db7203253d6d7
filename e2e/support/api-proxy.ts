import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { Lab } from '../lab/index';
import { readKubeconfig, saveKubeconfig } from './kubeconfig';

/** Stands between one dashboard and the real API server. It makes up no answer: it only loses, cuts or delays them. */
export interface ApiProxy {
  kubeconfig: string;
  /** The kubeconfig's `tokenFile`. */
  setToken(token: string): void;
  /** Ends each open request with a TCP reset. */
  reset(): void;
  /** Open requests, or those for one plural, stay open and hear nothing more. New ones work. */
  silence(plural?: string): void;
  /** As `silence`, and new requests get no answer either. */
  swallow(): void;
  /** Resets every request, new ones too. */
  cut(): void;
  mend(): void;
  /**
   * Open watches miss the `change`, and then end cleanly. Until one lists again, it resumes from a version that the
   * server has forgotten.
   */
  expire(change: () => Promise<unknown>): Promise<void>;
  /** The paths for which the server has said 410. */
  expired: Set<string>;
  /** How many it has had. */
  requests(): number;
}

export async function startApiProxy(
  lab: Pick<Lab, 'readOnlyKubeconfig' | 'kube' | 'dir' | 'onStop'>,
): Promise<ApiProxy> {
  const config = readKubeconfig(lab);
  const agent = new Agent({
    keepAlive: true,
    // Made once, since each watch takes a new connection.
    secureContext: createSecureContext({ ca: atob(config.clusters[0].cluster['certificate-authority-data'] ?? '') }),
  });
  const open = new Map<ServerResponse, { watch: string; silence(): void }>();
  const outdated = new Set<string>();
  const expired = new Set<string>();
  let requests = 0;
  let state: 'open' | 'swallowing' | 'cut' = 'open';

  function forward({ url: path = '', headers, socket }: IncomingMessage, response: ServerResponse): void {
    requests++;
    if (state === 'cut') return void socket.resetAndDestroy();
    const url = new URL(path, lab.kube.url);
    const watch = [url.pathname, url.searchParams.get('labelSelector'), url.searchParams.get('fieldSelector')].join();
    if (!url.searchParams.has('watch')) outdated.delete(watch);
    else if (outdated.has(watch)) url.searchParams.set('resourceVersion', '1');
    let isSilent = state === 'swallowing';
    const upstream = request(url, { agent, headers: { authorization: headers.authorization ?? '' } }, (answer) => {
      if (!isSilent) response.writeHead(answer.statusCode ?? 502).flushHeaders();
      answer.on('data', (chunk) => {
        if (String(chunk).includes('"code":410')) expired.add(url.pathname);
        if (!isSilent) response.write(chunk);
      });
      answer.on('error', () => {});
      answer.on('close', () => {
        // Or else a slow change would make an expired watch a dead one.
        if (outdated.has(watch)) response.end();
        else if (!isSilent) answer.complete ? response.end() : response.destroy();
      });
    });
    upstream.on('error', () => isSilent || response.destroy()).end();
    const silence = (): void => {
      isSilent = true;
    };
    open.set(response, { watch, silence });
    response.on('close', () => {
      open.delete(response);
      if (isSilent || !response.writableEnded) upstream.destroy();
    });
  }

  const server = createServer(forward);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  lab.onStop(() => {
    server.close().closeAllConnections();
    agent.destroy();
  });
  const { port } = server.address() as AddressInfo;
  const tokenFile = join(lab.dir, `${port}.token`);
  const setToken = (token: string): void => writeFileSync(tokenFile, token, { mode: 0o600 });
  setToken(config.users[0].user.token ?? '');
  config.clusters[0].cluster = { server: `http://127.0.0.1:${port}` };
  config.users[0].user = { tokenFile };
  const kubeconfig = saveKubeconfig(lab, config);

  function reset(): void {
    for (const { socket } of open.keys()) socket?.resetAndDestroy();
  }

  function silence(plural?: string): void {
    for (const each of open.values()) if (!plural || each.watch.includes(`/${plural},`)) each.silence();
  }

  return {
    kubeconfig,
    setToken,
    reset,
    silence,
    expired,
    requests: () => requests,
    swallow() {
      state = 'swallowing';
      silence();
    },
    cut() {
      state = 'cut';
      reset();
    },
    mend() {
      state = 'open';
      reset();
    },
    async expire(change) {
      const deaf = [...open];
      silence();
      for (const [, { watch }] of deaf) outdated.add(watch);
      await change();
      for (const [response] of deaf) response.end();
    },
  };
}
