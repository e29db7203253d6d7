import { cpus, loadavg, totalmem } from 'node:os';
import { clip, messageOf } from '@/lib/format/text';

export interface Row {
  what: string;
  figure: string;
  target: string;
  met: boolean;
}

const startedAt = Date.now();

export function progress(text: string): void {
  console.error(`[${Math.round((Date.now() - startedAt) / 1000)} s] ${text}`);
}

function line({ what, figure, target, met }: Row): string {
  const cells = [what, figure, target, met ? 'met' : '**missed**'];
  return `| ${cells.map((cell) => cell.replace(/[|\s]+/g, ' ')).join(' | ')} |`;
}

/** Prints each row as it arrives, so that a run that is cut short still tells something. */
export class Report {
  readonly software = [`Node ${process.version}`];
  private readonly rows: Row[] = [];
  private readonly loadAtStart = loadavg()[0] ?? 0;

  get allMet(): boolean {
    return this.rows.every(({ met }) => met);
  }

  add(row: Row): void {
    this.rows.push(row);
    progress(line(row));
  }

  /** A failure becomes a missed row, and the run goes on. */
  async attempt<T>(what: string, work: () => Promise<T>): Promise<T | undefined> {
    progress(what);
    try {
      return await work();
    } catch (error) {
      console.error(error);
      this.add({ what, figure: `not measured: ${clip(messageOf(error), 200)}`, target: '', met: false });
      return undefined;
    }
  }

  print(): void {
    if (this.rows.length === 0) return;
    const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
    console.log(['', '| What | Figure | Target | Result |', '|---|---|---|---|', ...this.rows.map(line)].join('\n'));
    console.log(`\n${machine}, load ${this.loadAtStart.toFixed(1)} at the start; ${this.software.join(', ')}.`);
  }
}
