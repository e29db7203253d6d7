import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { locate, pathFolders, projectRoot } from './programs';
import type { Child, Sandbox } from './sandbox';

/** What `confined.js` is told. */
export interface Confinement {
  ip: string;
  relays: { port: number; socket: string }[];
  program: string;
  args: string[];
  readyUrl: string;
  readyLine: string;
}

export interface ConfinedOptions {
  program: string;
  args: string[];
  env: Record<string, string>;
  /** The only ports of this machine's loopback that it can reach. */
  ports: number[];
  /** As the program sees it. */
  readyUrl: string;
}

export interface Confined {
  child: Child;
  isReady(): boolean;
}

/** With process IDs of its own, whatever the program starts ends with it. */
const namespaces = ['--user', '--map-root-user', '--net', '--pid', '--fork', '--kill-child'];
const readyLine = 'The confined program is ready';
/** Linux cuts a longer path short without a word. */
const LONGEST_SOCKET_PATH = 107;

function refusal(why: string): Error {
  return new Error(
    `The real programs listen on every interface, so the lab runs them only in a private network. That needs Linux, ` +
      `unshare, ip and permission to create user namespaces, but ${why}`,
  );
}

async function findTools(sandbox: Sandbox): Promise<{ unshare: string; ip: string }> {
  const unshare = locate('unshare', pathFolders());
  const ip = locate('ip', [...pathFolders(), '/usr/sbin', '/sbin']);
  if (!unshare || !ip) throw refusal(`${unshare ? 'ip' : 'unshare'} is not on PATH.`);
  const trial = sandbox.spawn(unshare, [...namespaces, ip, 'link', 'set', 'lo', 'up']);
  if ((await trial.exited) !== 0) throw refusal(`this machine refuses: ${trial.output.trim()}`);
  return { unshare, ip };
}

/** Runs a program in a network of its own, so that nothing can reach a port that it opens, on whatever address. */
export async function spawnConfined(sandbox: Sandbox, options: ConfinedOptions): Promise<Confined> {
  const { program, args, env, ports, readyUrl } = options;
  const { unshare, ip } = await findTools(sandbox);
  const relays = ports.map((port) => ({ port, socket: join(sandbox.dir, `${randomBytes(4).toString('hex')}.sock`) }));
  if (relays.some(({ socket }) => Buffer.byteLength(socket) > LONGEST_SOCKET_PATH)) {
    throw new Error(`${sandbox.dir} is too long a path for a Unix socket. Set TMPDIR to a shorter one.`);
  }
  const servers = relays.map(({ port, socket }) =>
    createServer((inner) => {
      const outer = connect({ port, host: '127.0.0.1', noDelay: true });
      inner.pipe(outer).pipe(inner);
      inner.on('error', () => outer.destroy());
      outer.on('error', () => inner.destroy());
    })
      .listen(socket)
      .unref(),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const confinement: Confinement = { ip, relays, program, args, readyUrl, readyLine };
  const launcher = [process.execPath, join(projectRoot, 'e2e/lab/host/confined.js'), JSON.stringify(confinement)];
  const child = sandbox.spawn(unshare, [...namespaces, ...launcher], env);
  void child.exited.then(() => servers.map((server) => server.close()));
  return { child, isReady: () => child.stdout.includes(readyLine) };
}
