import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtCommand, projectRoot, shortLived } from '../lab/host/programs';
import { type Child, Sandbox } from '../lab/host/sandbox';
import { AbortWait, waitFor } from '../lab/host/wait';

export interface DemoServer {
  url: string;
  child: Child;
  output(): string;
}

export const demoRecording = join(projectRoot, 'server', 'recording', 'demo.jsonl');

/** Dashboards that play a recording, in an empty home with a bare environment, where no kubeconfig can be found. */
export class DemoServers {
  private made: Sandbox | undefined;

  /** Made on first use, since Playwright also loads a spec only to list its tests. */
  private get sandbox(): Sandbox {
    this.made ??= new Sandbox();
    return this.made;
  }

  get home(): string {
    return this.sandbox.dir;
  }

  demo(): Promise<DemoServer> {
    return this.run([builtCommand, '--demo'], {});
  }

  /** Plays the demo up to its first rollout, which starts in half the time. */
  brief(flags: string[], script = builtCommand, variables = {}): Promise<DemoServer> {
    const file = join(this.home, 'brief.jsonl');
    const lines = readFileSync(demoRecording, 'utf8').split('\n');
    const last = lines.findIndex((line) => line.includes('2.10.2-8d45'));
    if (!existsSync(file)) writeFileSync(file, `${lines.slice(0, last + 1).join('\n')}\n`);
    return this.run([script, '--replay', file, ...flags], variables);
  }

  replay(file: string, flags: string[] = []): Promise<DemoServer> {
    return this.run([builtCommand, '--replay', file, ...flags], {});
  }

  /** Rejects with what it printed, if it ends before it is ready. */
  private async run(args: string[], variables: Record<string, string>): Promise<DemoServer> {
    const env = { ROLLCALL_PORT: '0', NODE_ENV: 'production', ...variables };
    const child = this.sandbox.spawn(process.execPath, [...shortLived, ...args], env);
    const isReady = async (): Promise<string | undefined> => {
      if (!child.running) throw new AbortWait(`Exit code ${await child.exited}: ${child.output}`);
      return /ready at (http:\S+)\n/.exec(child.output)?.[1];
    };
    // It may build the pages first, so only the test's own limit applies.
    const url = await waitFor('the dashboard', isReady, { timeoutMs: Infinity, intervalMs: 50 });
    return { url, child, output: () => child.output };
  }

  async stop(): Promise<void> {
    await this.made?.close();
  }
}
