/** How many runs failed, of how many. Scaled from a sample, neither is a whole number. */
export interface Share {
  failed: number;
  runs: number;
}

/** Fewer may be poisoned inputs, and say nothing of the build. */
export const FEWEST_FAILED = 5;
export const FEWEST_RUNS = 20;

/** Builds that fail alike reach these odds in at most one comparison of this many, however often we look. */
const ODDS = 1000;
/** With enough traffic any difference is certain, and one below this factor is not worth an alarm. */
const SMALLEST_RISE = 1.25;

export function ratio({ failed, runs }: Share): number {
  return runs > 0 ? failed / runs : 0;
}

/** Stirling's series, which is exact enough from 7 on. */
function lnGamma(x: number): number {
  return x < 7 ? lnGamma(x + 1) - Math.log(x) : (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + 1 / (12 * x);
}

/** The chance of this outcome, averaged over all failure rates by Jeffreys' prior. */
function lnAveraged({ failed, runs }: Share): number {
  return lnGamma(failed + 0.5) + lnGamma(runs - failed + 0.5) - lnGamma(runs + 1) - Math.log(Math.PI);
}

/** The chance of this outcome at the one failure rate that suits it best. */
function lnAtBest({ failed, runs }: Share): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / runs) : 0);
  return term(failed) + term(runs - failed);
}

/**
 * Whether `one` fails a larger share than `other`. The odds set "each has its own rate" against the best case for "both
 * have the same". If they have, the odds stay below a martingale, so Ville's inequality bounds all looks together.
 * `caution` multiplies the odds that are asked for.
 */
export function failsMore(one: Share, other: Share, caution = 1): boolean {
  if (one.failed < FEWEST_FAILED || ratio(one) <= SMALLEST_RISE * ratio(other)) return false;
  const both = { failed: one.failed + other.failed, runs: one.runs + other.runs };
  return lnAveraged(one) + lnAveraged(other) - lnAtBest(both) >= Math.log(ODDS * caution);
}

/** A rise that a person would notice: certain, to twice as much, and to a tenth of the work. */
export function hasRisen(lately: Share | null, past: Share | null): boolean {
  return !!lately && !!past && ratio(lately) >= Math.max(0.1, 2 * ratio(past)) && failsMore(lately, past);
}
