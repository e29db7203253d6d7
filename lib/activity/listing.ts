import { restrictFinding } from '../access/deployment';
import { restrictPlatformFinding } from '../access/platform-findings';
import type { Scope } from '../api/scope';
import { isOwnedBy } from '../fleet/filter';
import { compareText } from '../format/text';
import type { ActivityEntry, ActivityQuery, Finding } from '../views';
import { type Span, spanOf } from './entry';
import { type FindingRecord, groupIncidents, type Incident, incidentEntry } from './incidents';
import { type ControllerChange, controllerChanges } from './platform';
import type { RolloutRecord } from './rollouts';
import { type Gap, lateStarts } from './unwatched';

/** What history holds of a stretch and its surroundings, for every viewer alike. */
export interface ActivityRecords {
  /** By cluster, and then by namespace/name. */
  owners: Map<string, Map<string, string | null>>;
  rollouts: RolloutRecord[];
  findings: FindingRecord[];
  changes: ActivityEntry[];
  controllerChanges: ControllerChange[];
  gaps: Gap[];
  /** By cluster. */
  startsAt: Map<string, number>;
  /** The cluster/namespace/name of each deployment with an event that cannot be read. */
  damaged: Set<string>;
}

/** The entries that one set of viewers gets of those records, whatever the exact stretch and page. */
export interface Listing {
  /** Newest first. */
  items: Item[];
  /** When each owner's deployments had something going on, whatever owner is asked for. */
  owners: (Span & { owner: string })[];
  gaps: Gap[];
  startsAt: number | null;
}

export interface Item extends Span {
  entry: ActivityEntry;
  incident?: Incident;
  tries?: RolloutRecord['tries'];
  undoes?: RolloutRecord['undoes'];
}

export type Filter = Pick<ActivityQuery, 'namespace' | 'owner'>;
type Place = Pick<ActivityEntry, 'startedAt' | 'id'>;

export function newestFirst(a: Place, b: Place): number {
  return compareText(b.startedAt, a.startedAt) || compareText(a.id, b.id);
}

function keyOf({ namespace, name }: ActivityEntry | Finding): string {
  return `${namespace}/${name}`;
}

/** What the viewer may see of the records, and asks for. */
function narrow(records: ActivityRecords, { namespace, owner = '' }: Filter, scope: Scope): ActivityRecords {
  const isWanted = (cluster: string, key: string): boolean =>
    scope.seesObject(cluster, key) &&
    (namespace === undefined || key.startsWith(`${namespace}/`)) &&
    isOwnedBy(records.owners.get(cluster)?.get(key) ?? null, owner);
  const seen = [...records.owners.keys()].filter((cluster) => scope.seesPartOf(cluster));
  const matching = seen.filter((cluster) =>
    [...(records.owners.get(cluster)?.keys() ?? [])].some((key) => isWanted(cluster, key)),
  );
  // A filter that matches nothing must not hide that Rollcall was not running.
  const clusters = (namespace !== undefined || owner !== '') && matching.length > 0 ? matching : seen;
  const concerns = (cluster: string, key: string | null): boolean =>
    key === null ? clusters.includes(cluster) : isWanted(cluster, key);

  function narrowFinding(finding: Finding): Finding[] {
    const { cluster, name, affects } = finding;
    if (name !== undefined) return isWanted(cluster, keyOf(finding)) ? [restrictFinding(finding, scope)] : [];
    const hit = affects?.filter((key) => isWanted(cluster, key));
    if (affects?.length ? hit?.length === 0 : !clusters.includes(cluster)) return [];
    return restrictPlatformFinding({ ...finding, affects: hit }, scope);
  }

  return {
    owners: records.owners,
    damaged: records.damaged,
    rollouts: records.rollouts.filter(({ entry }) => isWanted(entry.cluster, keyOf(entry))),
    findings: records.findings.flatMap((record) =>
      narrowFinding(record.finding).map((finding) => ({ ...record, finding })),
    ),
    changes: records.changes.filter(({ cluster }) => concerns(cluster, null)),
    controllerChanges: records.controllerChanges.filter(({ cluster, key }) => concerns(cluster, key)),
    gaps: records.gaps.filter(({ cluster, key }) => concerns(cluster, key)),
    startsAt: new Map([...records.startsAt].filter(([cluster]) => concerns(cluster, null))),
  };
}

export function listActivity(whole: ActivityRecords, filter: Filter, scope: Scope): Listing {
  const records = narrow(whole, filter, scope);
  const ofAllOwners = filter.owner === undefined ? records : narrow(whole, { namespace: filter.namespace }, scope);
  const items = [
    ...records.rollouts,
    ...groupIncidents(records.findings).map((incident) => ({ incident, entry: incidentEntry(incident) })),
    ...[...records.changes, ...controllerChanges(records.controllerChanges)].map((entry) => ({ entry })),
  ];
  const owned = [
    ...ofAllOwners.rollouts.map(({ entry }) => ({ ...spanOf(entry), owner: entry.owner })),
    ...ofAllOwners.findings.map(({ startAt, endAt, finding }) => ({ startAt, endAt, owner: finding.owner })),
  ];
  return {
    items: items.map((item) => ({ ...item, ...spanOf(item.entry) })).sort((a, b) => newestFirst(a.entry, b.entry)),
    owners: owned.filter((each): each is Span & { owner: string } => each.owner !== null),
    gaps: [...records.gaps, ...lateStarts(records.startsAt)],
    startsAt: records.startsAt.size > 0 ? Math.min(...records.startsAt.values()) : null,
  };
}
