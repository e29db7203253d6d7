/** By nearest rank. */
export function percentile(values: number[], share: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)];
  if (value === undefined) throw new Error('Nothing was measured');
  return value;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export function worst(values: number[]): number {
  return percentile(values, 1);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function time(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;
}

export function spread(delays: number[]): string {
  return `worst ${time(worst(delays))}, median ${time(median(delays))} of ${delays.length}`;
}

export function bytes(count: number): string {
  if (count >= 1e9) return `${(count / 1e9).toFixed(2)} GB`;
  return count >= 1e6 ? `${(count / 1e6).toFixed(0)} MB` : `${(count / 1e3).toFixed(count < 1e4 ? 1 : 0)} kB`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio < 20 ? 1 : 0)} times`;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Medians of two rivals that take turns, after one turn each that warms their servers. */
export async function race(
  runs: number,
  first: () => Promise<number>,
  second: () => Promise<number>,
): Promise<[number, number]> {
  const results: [number, number][] = [];
  for (let run = 0; run <= runs; run++) results.push([await first(), await second()]);
  const counted = results.slice(1);
  return [median(counted.map(([ms]) => ms)), median(counted.map(([, ms]) => ms))];
}
