import { type Release, releases } from '../releases/releases';
import { compareVersions, isVersion, minorOf } from '../releases/versions';
import type { ClusterView, ControllerView } from '../views';

/** One upgrade of the two charts. */
export interface Hop {
  to: Release;
  /** Every release that it brings in, `to` included. */
  passes: Release[];
}

function releasesBetween(from: string, to: string): Release[] {
  return releases.filter(({ version }) => compareVersions(version, from) > 0 && compareVersions(version, to) <= 0);
}

/** The releases that an unfinished upgrade has yet to bring in: since the oldest pod, or else since the CRDs. */
export function unfinished({ crds, crdChartFloor }: ClusterView, controller: ControllerView): Release[] {
  const { version, pods, missingCrds } = controller;
  if (!isVersion(version)) return [];
  const [oldest] = pods
    .flatMap((pod) => (pod.status === 'Terminating' ? [] : pod.version))
    .filter(isVersion)
    .sort(compareVersions);
  if (oldest && compareVersions(oldest, version) < 0) return releasesBetween(oldest, version);
  // With no CRD at all, it is a first installation.
  if (missingCrds.length === 0 || !crds.some(({ served }) => served)) return [];
  return releasesBetween(releases.find(({ chart }) => chart && chart === crdChartFloor)?.version ?? '0.0', version);
}

/** One minor at a time, each at its newest patch with a known chart. The unstable charts are passed over. */
export function routeBetween(from: string, target: Release): Hop[] {
  const ahead = releasesBetween(from, target.version);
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
