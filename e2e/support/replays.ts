import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { projectRoot } from '../lab/programs';

/** Dashboards in an empty home with a bare environment, so that no real kubeconfig can be found. */
export class Replays {
  readonly home = mkdtempSync(join(tmpdir(), 'rollcall-'));
  private readonly children: ChildProcess[] = [];

  start(...flags: string[]): Promise<{ url: string; child: ChildProcess }> {
    const env = { HOME: this.home, USERPROFILE: this.home, ROLLCALL_PORT: '0', NODE_ENV: 'production' } as const;
    const child = spawn(process.execPath, [join(projectRoot, 'dist', 'rollcall.js'), ...flags], {
      cwd: this.home,
      env,
    });
    this.children.push(child);
    let output = '';
    return new Promise((resolve, reject) => {
      child.on('close', () => reject(new Error(output)));
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (chunk) => {
          output += chunk;
          const url = /ready at (http:\S+)\n/.exec(output)?.[1];
          if (url) resolve({ url, child });
        });
      }
    });
  }

  stop(): void {
    for (const child of this.children) child.kill('SIGKILL');
    rmSync(this.home, { recursive: true, maxRetries: 3 });
  }
}
