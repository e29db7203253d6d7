import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import type { Programs } from '../host/programs';
import { freePort, Sandbox, Server, type User } from '../host/sandbox';

type PostgresPrograms = Pick<Programs, 'initdb' | 'postgres'>;

/** PostgreSQL refuses to run as root. */
const user: User | undefined = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

function succeeds(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { ...user, cwd: '/', stdio: 'ignore' }).status === 0;
}

function mirror(from: string, to: string): void {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    mkdirSync(to, { recursive: true });
    chmodSync(to, 0o755);
    for (const name of readdirSync(from))
      if (!/^(doc|man|terminfo)$|\.a$/.test(name)) mirror(join(from, name), join(to, name));
  } else if (stats) {
    try {
      if ((stats.mode & 0o004) === 0) throw new Error('A link would be as private as the file');
      linkSync(realpathSync(from), to);
    } catch {
      copyFileSync(from, to);
      chmodSync(to, 0o755);
    }
  }
}

/** A conda prefix can be moved, so one that the user cannot reach, as under a private home, is laid out again. */
function withinReach(programs: PostgresPrograms, dir: string): PostgresPrograms {
  if (!user || succeeds(programs.postgres, '--version')) return programs;
  const prefix = dirname(dirname(realpathSync(programs.postgres)));
  mkdirSync(join(dir, 'bin'));
  chmodSync(join(dir, 'bin'), 0o755);
  for (const part of ['lib', 'share', 'bin/initdb', 'bin/postgres']) mirror(join(prefix, part), join(dir, part));
  return { initdb: join(dir, 'bin', 'initdb'), postgres: join(dir, 'bin', 'postgres') };
}

async function queryPostgres(url: string, text: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client({ connectionString: url }).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

class PostgresServer extends Server {
  constructor(
    private readonly sandbox: Sandbox,
    program: string,
    readonly port: number,
    /** Holds the password. */
    readonly url: string,
  ) {
    const settings = {
      listen_addresses: '127.0.0.1',
      unix_socket_directories: '',
      fsync: 'off',
      shared_buffers: '16MB',
      // Nothing is then left in /dev/shm after a kill.
      dynamic_shared_memory_type: 'mmap',
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    super(
      () => sandbox.spawn(program, ['-D', 'data', '-p', String(port), ...flags]),
      () => queryPostgres(url, 'select 1'),
    );
  }

  /** A fast shutdown, which ends every session. Those are processes of their own, and would outlive a kill. */
  override async stop(): Promise<void> {
    this.child?.signal('SIGINT');
    await this.child?.exited;
  }

  /** Stops it and deletes its data. */
  async close(): Promise<void> {
    await this.stop();
    await this.sandbox.close();
  }
}

/** A real PostgreSQL on loopback. It needs nothing else of the lab, and ends with this process. */
export async function startPostgres(programs: PostgresPrograms): Promise<PostgresServer> {
  const sandbox = new Sandbox(!user || succeeds('test', '-x', tmpdir()) ? tmpdir() : '/tmp', user);
  try {
    const { initdb, postgres } = withinReach(programs, sandbox.dir);
    const password = randomBytes(12).toString('hex');
    writeFileSync(join(sandbox.dir, 'password'), password);
    chmodSync(join(sandbox.dir, 'password'), 0o644);
    const flags = ['--username=rollcall', '--pwfile=password', '--auth=scram-sha-256', '--encoding=UTF8', '--locale=C'];
    await sandbox.run(initdb, ['-D', 'data', '--no-sync', ...flags]);
    const port = await freePort();
    const url = `postgres://rollcall:${password}@127.0.0.1:${port}/postgres`;
    const server = new PostgresServer(sandbox, postgres, port, url);
    await server.start();
    return server;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
