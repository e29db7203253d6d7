import { shortHash } from '../format/text';
import type { ClusterMoment } from '../history/moments';
import { pageUrl } from '../links/urls';
import type { ActivityEntry, ClusterView, TimelineEvent } from '../views';
import { type Span, toEntry } from './entry';
import type { FindingRecord } from './incidents';
import { mostTelling } from './sightings';

function changeEntry(cluster: string, told: string, at: number, shownAt: number, approximate: boolean): ActivityEntry {
  const outline = { id: shortHash(`${cluster} ${told} ${at}`), startAt: at, endAt: at, told, shownAt };
  return toEntry(
    { ...outline, path: pageUrl.platform(cluster) },
    { kind: 'platform', state: 'changed', cluster, approximate },
  );
}

function releasesOf({ keda, certManager }: ClusterView): [string, string | null][] {
  return [
    ['KEDA', keda.installed === false ? 'none' : keda.version],
    ['cert-manager', certManager.installed === false ? 'none' : certManager.version],
  ];
}

function describeChange(what: string, from: string, to: string): string {
  if (from === 'none') return `${what} ${to} is installed`;
  return to === 'none' ? `${what} ${from} is removed` : `${what} changes from ${from} to ${to}`;
}

/** A cluster has no events. This follows its stored views, which it must be given oldest first. */
export class PlatformHistory {
  readonly changes: ActivityEntry[] = [];
  /** The stretches in which Rollcall did not run, or stalled. */
  readonly stops: (Span & Pick<ClusterMoment, 'stalled'>)[] = [];
  private readonly records = new Map<string, FindingRecord>();
  private readonly open = new Set<FindingRecord>();
  private readonly releases = new Map<string, string>();

  constructor(private readonly cluster: string) {}

  findings(): FindingRecord[] {
    return [...this.records.values()];
  }

  /** Whether later views must still tell the end of something that began by `to` and is not among `lastingIds`. */
  awaitsEnd(to: number, lastingIds: string[]): boolean {
    const stop = this.stops.at(-1);
    const unended = [...this.open].filter(({ finding }) => !lastingIds.includes(finding.id));
    return [...unended, ...(stop?.endAt === null ? [stop] : [])].some(({ startAt }) => startAt <= to);
  }

  note(at: number, { listing, stalled, findings, clusters = [] }: ClusterMoment): void {
    const stop = this.stops.at(-1);
    const wasStopped = stop?.endAt === null;
    if (listing === 'unwatched' && !wasStopped) this.stops.push({ startAt: at, endAt: null, stalled });
    if (stop && wasStopped && listing !== 'unwatched' && listing !== 'loading') stop.endAt = at;

    const problems = findings.filter(({ severity }) => severity !== 'info');
    for (const record of this.open) {
      if (problems.some(({ id }) => id === record.finding.id)) continue;
      Object.assign(record, { endAt: at, approximate: wasStopped });
      this.open.delete(record);
    }
    for (const finding of problems) {
      const startAt = Date.parse(finding.since);
      const known = this.records.get(finding.id);
      const record = known ?? { finding, startAt, endAt: null, shownAt: at, approximate: false, afterRollout: null };
      const best = mostTelling({ at: record.shownAt, finding: record.finding }, { at, finding });
      this.records.set(finding.id, Object.assign(record, { finding: best.finding, shownAt: best.at, endAt: null }));
      this.open.add(record);
    }

    for (const [what, release] of clusters.flatMap(releasesOf)) {
      if (release === null) continue;
      const before = this.releases.get(what) ?? release;
      this.releases.set(what, release);
      if (before === release) continue;
      this.changes.push(changeEntry(this.cluster, describeChange(what, before, release), at, at, wasStopped));
    }
  }
}

/** As the deployment `key`, a namespace/name, recorded it. */
export interface ControllerChange {
  cluster: string;
  key: string;
  event: TimelineEvent;
}

/** Every deployment records a change of its controller. Here each is told once, as the first of them saw it. */
export function controllerChanges(changes: ControllerChange[]): ActivityEntry[] {
  const latest = new Map<string, Set<string>>();
  return changes
    .toSorted((a, b) => Date.parse(a.event.at) - Date.parse(b.event.at))
    .flatMap(({ cluster, key, event: { at, label, momentAt, summary, approximate } }) => {
      const change = `${cluster} ${label}`;
      const witnesses = latest.get(change);
      // A deployment sees the same change twice only when it was taken back and made again.
      if (witnesses && !witnesses.has(key)) {
        witnesses.add(key);
        return [];
      }
      latest.set(change, new Set([key]));
      return changeEntry(cluster, summary, Date.parse(at), Date.parse(momentAt ?? at), approximate);
    });
}
