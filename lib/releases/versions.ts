import type { Definition } from '../observation';
import { type Behaviour, type CrdKind, crdKinds, type Release, releases, unconfirmed } from './releases';

const versionForm = /^v?(\d{1,6})\.(\d{1,6})(?:\.(\d{1,6}))?(?:[-+][\w.+-]{1,60})?$/;

/** `1.12.0`, `v1.12.0`, `1.12` or `1.12.0-rc.1`. An image tag may be anything else. */
export function isVersion(text: string | null): text is string {
  return versionForm.test(text ?? '');
}

function numbers(version: string): number[] {
  return [1, 2, 3].map((group) => Number(versionForm.exec(version)?.[group] ?? 0));
}

export function compareVersions(a: string, b: string): number {
  const others = numbers(b);
  return numbers(a).reduce((order, part, index) => order || part - (others[index] ?? 0), 0);
}

export function minorOf(version: string): string {
  return numbers(version).slice(0, 2).join('.');
}

/** Without its `v` or digest. */
export function imageTag(image: string): string | null {
  return image.split('@')[0]?.match(/:v?([^:/]+)$/)?.[1] ?? null;
}

/** The release that someone names. A bare minor is its newest patch with a known chart. */
export function namedRelease(text: string): Release | undefined {
  const version = text.replace(/^v/, '');
  const patches = releases.filter((release) => minorOf(release.version) === version);
  return (
    releases.find((release) => release.version === version) ?? patches.findLast(({ chart }) => chart) ?? patches[0]
  );
}

/** The row that speaks for a running version: its own, or for a patch that the table lacks, the patch before. */
export function releaseOf(version: string | null): Release | undefined {
  if (!isVersion(version)) return undefined;
  return releases.findLast(
    (release) => minorOf(release.version) === minorOf(version) && compareVersions(release.version, version) <= 0,
  );
}

export function behavesSo(version: string, behaviour: Behaviour): boolean {
  return releases.some((each) => each.brings?.includes(behaviour) && compareVersions(each.version, version) <= 0);
}

/** Null when none of them is a version. */
function newestOf(versions: (string | null)[]): string | null {
  return versions.filter(isVersion).sort(compareVersions).at(-1) ?? null;
}

/** Its row, or for a later minor of the table's last major, what we are sure of. */
export function needsOf(version: string | null): Omit<Release, 'version'> | undefined {
  const last = releases.at(-1)?.version ?? '';
  const isLater = isVersion(version) && compareVersions(version, last) > 0 && numbers(version)[0] === numbers(last)[0];
  return releaseOf(version) ?? (isLater ? unconfirmed : undefined);
}

export function crdName(kind: CrdKind): string {
  return `${kind.toLowerCase()}s.temporal.io`;
}

/** Null for a release whose needs we do not know. What depends on a watch list that we cannot see is left out. */
export function neededCrds(version: string | null, watchNamespaces: string[] | null | undefined): CrdKind[] | null {
  const release = needsOf(version);
  if (!release) return null;
  return [...release.needs, ...(watchNamespaces?.length === 0 ? (release.needsClusterWide ?? []) : [])];
}

export function firstReleaseWith(kind: CrdKind): Release | undefined {
  return releases.find(({ needs }) => needs.includes(kind));
}

/** The oldest CRDs chart that can account for what is installed. Null when they may predate that chart. */
export function crdChartFloor(served: string[], definitions: Definition[]): string | null {
  const arrivals = crdKinds.filter((kind) => served.includes(crdName(kind))).map(firstReleaseWith);
  const shows = ({ telltale }: Release): boolean =>
    definitions.some(
      ({ name, fields }) => telltale && name === crdName(telltale.kind) && fields.includes(telltale.field),
    );
  return releases.findLast((each) => !each.bundlesCrds && (arrivals.includes(each) || shows(each)))?.chart ?? null;
}

/** The CRDs chart that suits all these controllers. Never below the floor: an older chart deletes the newer kinds. */
export function crdsChartFor(controllers: { version: string | null }[], floor: string | null): string | null {
  const running = releaseOf(newestOf(controllers.map(({ version }) => version)));
  const own = running?.bundlesCrds ? releases.find(({ bundlesCrds }) => !bundlesCrds)?.chart : running?.chart;
  return own && floor && compareVersions(floor, own) > 0 ? floor : (own ?? null);
}
