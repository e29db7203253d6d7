import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { SECOND } from '@/lib/time';
import { projectRoot } from '../lab/programs';
import { time } from './figures';
import type { Report } from './report';

/** `takeover.ts` is a program of its own, with its own lab. Its table becomes one row of ours. */
export async function runTakeover(report: Report): Promise<void> {
  const script = join(projectRoot, 'e2e', 'bench', 'takeover.ts');
  const child = spawn(process.execPath, [...process.execArgv, script], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => child.kill());
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const runs = [...stripVTControlCharacters(output).matchAll(/'(SIG\w+)'\D+([\d.]+)/g)];
  if (runs.length === 0) throw new Error(`takeover.ts ended with ${code} and no figures`);
  report.add({
    what: 'The monitoring replica is killed or frozen, to a fresh verdict from the other',
    figure: runs.map(([, signal, seconds]) => `${signal} ${time(Number(seconds) * SECOND)}`).join(', '),
    target: 'at most 15 s',
    met: code === 0,
  });
}
