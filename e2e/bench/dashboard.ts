import { readFileSync } from 'node:fs';
import { SECOND } from '@/lib/format/time';
import type { DeploymentSummary } from '@/lib/views';
import { scripts } from '@/package.json';
import { builtCommand, projectRoot } from '../lab/host/programs';
import { type Child, freePort, type Sandbox } from '../lab/host/sandbox';
import { waitFor } from '../lab/host/wait';

/** Linux counts CPU time in hundredths of a second. */
const TICK_MS = 10;

const startFlags = scripts.start.split(' ').filter((word) => word.startsWith('--'));

export interface Usage {
  at: number;
  cpuMs: number;
  residentBytes: number;
  /** The most that has been resident. */
  peakBytes: number;
}

export function coresBetween(first: Usage, last: Usage): number {
  return (last.cpuMs - first.cpuMs) / (last.at - first.at);
}

/** The built dashboard, on its default timings, and with the flags that `npm start` and the image give Node. */
export class Dashboard {
  readonly startedAt = Date.now();

  private constructor(
    readonly url: string,
    private readonly child: Child,
  ) {}

  static async start(sandbox: Sandbox, nodeFlags: string[], flags: string[]): Promise<Dashboard> {
    const port = String(await freePort());
    const args = [...startFlags, ...nodeFlags, builtCommand, '--port', port, ...flags];
    const dashboard = new Dashboard(`http://127.0.0.1:${port}`, sandbox.spawn(process.execPath, args, {}, projectRoot));
    await dashboard.child.ready(() => dashboard.text('/readyz'));
    return dashboard;
  }

  get isRunning(): boolean {
    return this.child.running;
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  async text(path: string): Promise<string> {
    const response = await fetch(this.url + path, { signal: AbortSignal.timeout(30_000) });
    const text = await response.text();
    if (!response.ok) throw new Error(`GET ${path}: ${response.status} ${text.slice(0, 200)}`);
    return text;
  }

  async fleet(): Promise<DeploymentSummary[]> {
    return JSON.parse(await this.text('/api/v1/deployments')).deployments;
  }

  /** Gives the time since its start. A large fleet is asked for less often, because the reply has a cost. */
  async untilHealthy(count: number, timeoutMs: number): Promise<number> {
    const probe = async (): Promise<boolean> => {
      const deployments = await this.fleet();
      const healthy = deployments.filter(({ health }) => health === 'healthy').length;
      const other = deployments.find(({ health }) => health !== 'healthy');
      if (healthy < count) throw new Error(`${healthy} of ${count} are healthy. ${other?.verdict ?? ''}`);
      return true;
    };
    await waitFor('every verdict', probe, { timeoutMs, intervalMs: Math.max(SECOND / 2, count / 2) });
    return Date.now() - this.startedAt;
  }

  usage(): Usage {
    if (!this.child.running) throw new Error(`The dashboard has ended: ${this.child.output.slice(-1000)}`);
    const [user, system] = (readFileSync(`/proc/${this.pid}/stat`, 'utf8').split(') ')[1] ?? '')
      .split(' ')
      .slice(11, 13);
    const status = readFileSync(`/proc/${this.pid}/status`, 'utf8');
    const bytesOf = (field: string): number =>
      Number(status.match(new RegExp(`^${field}:\\s*(\\d+)`, 'm'))?.[1]) * 1024;
    return {
      at: Date.now(),
      cpuMs: (Number(user) + Number(system)) * TICK_MS,
      residentBytes: bytesOf('VmRSS'),
      peakBytes: bytesOf('VmHWM'),
    };
  }

  /** Leaves it time to write a profile. */
  async stop(): Promise<void> {
    await this.child.stop(60_000);
  }
}
