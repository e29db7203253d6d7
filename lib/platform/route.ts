import { type Release, releases } from './releases';
import { compareVersions, minorOf } from './versions';

/** One upgrade of the two charts. */
export interface Hop {
  to: Release;
  /** Every release that it brings in, `to` included. */
  passes: Release[];
}

/** One minor at a time, each at its newest patch with a known chart. The unstable charts are passed over. */
export function routeBetween(from: string, target: Release): Hop[] {
  const ahead = releases.filter(
    ({ version }) => compareVersions(version, from) > 0 && compareVersions(version, target.version) <= 0,
  );
  const isOnStable = !releases.some(({ version, unstable }) => unstable && compareVersions(version, from) >= 0);
  const minors = [...new Set(ahead.map(({ version }) => minorOf(version)))];
  const stations = minors.flatMap((minor) => {
    if (minor === minorOf(target.version)) return target;
    if (minor === minorOf(from) && isOnStable) return [];
    const patches = ahead.filter(({ version, unstable }) => minorOf(version) === minor && !unstable);
    return patches.findLast(({ chart }) => chart) ?? patches.slice(-1);
  });
  return stations.map((to, index) => {
    const before = stations[index - 1];
    return { to, passes: ahead.slice(before ? ahead.indexOf(before) + 1 : 0, ahead.indexOf(to) + 1) };
  });
}

/** The furthest release that known charts lead to, else the running one. */
export function suggestedTarget(from: string | null): string {
  const ahead = releases.filter(({ version }) => compareVersions(version, from ?? '0.0') > 0);
  const reachable = ahead.findLast((each) => routeBetween(from ?? '0.0', each).every(({ to }) => to.chart));
  return reachable?.version ?? from ?? '';
}
