import { existsSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { builtCommand, shortLived } from './host/programs';
import { type Child, freePort } from './host/sandbox';
import type { Lab } from './lab';

export interface DashboardOptions {
  /** Come after the lab's own, so they win. */
  flags?: string[];
  env?: Record<string, string>;
  dataDir?: string;
  /** `false` keeps the dashboard's default timings in place of `fastTimings`, and Node's default flags. */
  fast?: boolean;
}

export interface Dashboard {
  url: string;
  port: number;
  dataDir: string;
  pid(): number | undefined;
  /** Everything it has printed, over all its starts. */
  logs(): string;
  stop(): Promise<void>;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** SIGSTOP: its connections stay open, and it does nothing. */
  freeze(): void;
  thaw(): void;
  /** Starts it again on the same port and data folder, stopping it first if it runs. */
  restart(): Promise<void>;
}

/** Suited to the lab's Temporal, where an idle worker polls every few seconds. */
export const fastTimings = [
  '--poll-interval',
  '1s',
  '--poller-timeout',
  '8s',
  '--startup-grace',
  '20s',
  '--hold-time',
  '3s',
];

function flagValue(flags: string[], name: string): string | undefined {
  const words = flags.flatMap((flag) => (flag.startsWith(`${name}=`) ? [name, flag.slice(name.length + 1)] : flag));
  return words.includes(name) ? words[words.lastIndexOf(name) + 1] : undefined;
}

/** Runs the built dashboard with the read-only kubeconfig. Its cluster is named `lab`. */
export async function startDashboard(lab: Lab, options: DashboardOptions = {}): Promise<Dashboard> {
  if (!existsSync(builtCommand)) throw new Error(`${builtCommand} is missing: run npm run build`);
  const { flags = [], fast = true } = options;
  const port = Number(flagValue(flags, '--port') ?? (await freePort()));
  const dataDir = flagValue(flags, '--data-dir') ?? options.dataDir ?? mkdtempSync(join(lab.dir, 'data-'));
  const url = `http://127.0.0.1:${port}`;
  const args = [
    ...(fast ? shortLived : []),
    builtCommand,
    ...['--kubeconfig', lab.readOnlyKubeconfig, '--port', String(port), '--data-dir', dataDir],
    ...['--temporal-ui-url', lab.temporal.uiUrl],
    ...(fast ? fastTimings : []),
    ...flags,
  ];
  const runs: Child[] = [];

  async function stop(): Promise<void> {
    await runs.at(-1)?.stop(10_000);
  }

  async function restart(): Promise<void> {
    await stop();
    const env = { KUBECONFIG: lab.readOnlyKubeconfig, ...options.env };
    const child = lab.sandbox.spawn(process.execPath, args, env, process.cwd());
    runs.push(child);
    await child.ready(async () => (await fetch(`${url}/readyz`)).ok);
  }

  await restart();
  return {
    url,
    port,
    dataDir,
    pid: () => runs.at(-1)?.pid,
    logs: () => runs.map((run) => run.output).join(''),
    stop,
    kill: async () => void (await runs.at(-1)?.kill()),
    freeze: () => runs.at(-1)?.signal('SIGSTOP'),
    thaw: () => runs.at(-1)?.signal('SIGCONT'),
    restart,
  };
}
