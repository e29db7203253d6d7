import { type ChildProcess, type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Writable } from 'node:stream';
import { projectRoot } from './programs';
import { AbortWait, waitFor } from './wait';

const keptOutput = 4_000_000;
// The Go servers would spend a fifth of their CPU on keeping a small heap small.
const commonEnvironment = { PATH: process.env.PATH, GOGC: '400' };

export class Child {
  /** Standard output and error, interleaved. */
  output = '';
  stdout = '';
  stderr = '';
  running = true;
  /** The exit code as a container runtime reports it: 128 plus the signal for a kill. */
  readonly exited: Promise<number>;

  constructor(private readonly process: ChildProcess) {
    const keep = (chunk: unknown): void => {
      this.output = (this.output + String(chunk)).slice(-keptOutput);
    };
    for (const stream of ['stdout', 'stderr'] as const) {
      process[stream]?.on('data', (chunk) => {
        keep(chunk);
        this[stream] = (this[stream] + String(chunk)).slice(-keptOutput);
      });
    }
    process.stdin?.on('error', () => {});
    process.on('error', keep);
    this.exited = new Promise((resolve) => {
      process.on('close', (code, signal) => {
        this.running = false;
        resolve(code ?? (signal === 'SIGTERM' ? 143 : 137));
      });
    });
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  send(line: string): void {
    this.process.stdin?.write(`${line}\n`);
  }

  /** Sends the last of its input. */
  end(input: string): void {
    this.process.stdin?.end(input);
  }

  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  kill(): Promise<number> {
    this.signal('SIGKILL');
    return this.exited;
  }

  async stop(graceMs: number): Promise<number> {
    this.signal('SIGTERM');
    const timer = setTimeout(() => this.signal('SIGKILL'), graceMs);
    return this.exited.finally(() => clearTimeout(timer));
  }

  get lastWords(): string {
    const words = this.process.spawnargs.slice(0, 5).map((each) => basename(each));
    return `--- ${words.join(' ')}\n${this.output.slice(-1000)}`;
  }

  async ready(probe: () => Promise<unknown>): Promise<void> {
    const name = basename(this.process.spawnfile);
    await waitFor(`${name} to be ready`, () => {
      if (!this.running) throw new AbortWait(`${name} ended while starting:\n${this.output.slice(-2000)}`);
      return probe();
    });
  }
}

export interface User {
  uid: number;
  gid: number;
}

/**
 * A temporary folder and the processes that use it. None of them outlives this process. Each has a session of its own,
 * and Linux shares the CPU by session, so a build started here does not starve the tests.
 */
export class Sandbox {
  readonly dir: string;
  private readonly children = new Set<Child>();
  private closed = false;
  private readonly reaper: ChildProcessByStdio<Writable, null, null>;
  private readonly reaped: Promise<unknown>;

  /** With a `user`, the folder is theirs and the processes run as them. */
  constructor(
    parent = tmpdir(),
    private readonly user?: User,
  ) {
    this.dir = mkdtempSync(join(parent, 'rollcall-lab-'));
    if (user) chownSync(this.dir, user.uid, user.gid);
    this.reaper = spawn(process.execPath, [join(projectRoot, 'e2e/lab/host/reaper.js'), this.dir], {
      detached: true,
      env: {} as NodeJS.ProcessEnv,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.reaped = once(this.reaper, 'exit');
  }

  /** Nothing is inherited but PATH, so no program finds this machine's kubeconfig, proxy or Temporal settings. */
  spawn(program: string, args: string[], env: Record<string, string> = {}, cwd = this.dir): Child {
    if (this.closed) throw new AbortWait('The lab has stopped');
    const environment: Record<string, string | undefined> = { ...commonEnvironment, HOME: this.dir, ...env };
    const spawned = spawn(program, args, { cwd, detached: true, env: environment as NodeJS.ProcessEnv, ...this.user });
    const child = new Child(spawned);
    this.children.add(child);
    if (spawned.pid) this.reaper.stdin.write(`${spawned.pid}\n`);
    void child.exited.then(() => {
      this.children.delete(child);
      if (spawned.pid && this.reaper.stdin.writable) this.reaper.stdin.write(`-${spawned.pid}\n`);
    });
    return child;
  }

  /** Resolves with the program's output, and rejects with it if the program fails. */
  async run(program: string, args: string[], env?: Record<string, string>, cwd?: string): Promise<string> {
    const child = this.spawn(program, args, env, cwd);
    if ((await child.exited) !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${child.output}`);
    return child.output;
  }

  /** The end of each running program's output. */
  lastWords(): string {
    return [...this.children].map((child) => child.lastWords).join('\n');
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.children].map((child) => child.kill()));
    this.reaper.stdin.end();
    await this.reaped;
  }
}

const handedOut = new Set<number>();
const PORTS_EACH = 1500;
/** Each of Playwright's workers has a range of its own. */
const firstPort = 20_000 + (Number(process.env.TEST_PARALLEL_INDEX ?? 7) % 8) * PORTS_EACH;

/** Below the ephemeral range, so that no outgoing connection takes the port while its server restarts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = firstPort + randomInt(PORTS_EACH);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const free = await new Promise<boolean>((resolve) => {
      const server = createServer().on('error', () => resolve(false));
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (free) return port;
  }
}

/** A server that a test can take away and bring back, on the same port and with the same data. */
export class Server {
  protected child: Child | undefined;

  constructor(
    private readonly launch: () => Child,
    private readonly probe: () => Promise<unknown>,
  ) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<void> {
    if (!this.child?.running) this.child = this.launch();
    await this.child.ready(this.probe);
  }

  async stop(): Promise<void> {
    await this.child?.kill();
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Connections stay open and nothing answers. */
  freeze(): void {
    this.child?.signal('SIGSTOP');
  }

  thaw(): void {
    this.child?.signal('SIGCONT');
  }
}
