import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtCommand, projectRoot, shortLived } from '../lab/host/programs';

export interface DemoServer {
  url: string;
  child: ChildProcess;
  output(): string;
}

export const demoRecording = join(projectRoot, 'server', 'recording', 'demo.jsonl');

/** Dashboards that play a recording, in an empty home with a bare environment, where no kubeconfig can be found. */
export class DemoServers {
  private readonly children: ChildProcess[] = [];
  private folder: string | undefined;

  /** Made on first use, since Playwright also loads a spec only to list its tests. */
  get home(): string {
    this.folder ??= mkdtempSync(join(tmpdir(), 'rollcall-'));
    return this.folder;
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
  private run(args: string[], variables: object): Promise<DemoServer> {
    const env = { HOME: this.home, USERPROFILE: this.home, PATH: process.env.PATH, ROLLCALL_PORT: '0', ...variables };
    const child = spawn(process.execPath, [...shortLived, ...args], {
      cwd: this.home,
      env: { ...env, NODE_ENV: 'production' },
    });
    this.children.push(child);
    let output = '';
    return new Promise((resolve, reject) => {
      child.on('close', (code) => reject(new Error(`Exit code ${code}: ${output}`)));
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (chunk) => {
          output += chunk;
          const url = /ready at (http:\S+)\n/.exec(output)?.[1];
          if (url) resolve({ url, child, output: () => output });
        });
      }
    });
  }

  stop(): void {
    for (const child of this.children) child.kill('SIGKILL');
    if (this.folder) rmSync(this.folder, { recursive: true, maxRetries: 3 });
  }
}
