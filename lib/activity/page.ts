import { restrictFinding } from '../access/deployment';
import { restrictPlatformFinding } from '../access/platform-findings';
import type { Scope } from '../api/scope';
import { isOwnedBy } from '../fleet/filter';
import { compareText } from '../format/text';
import { iso, isoOrNull, SECOND } from '../format/time';
import type { ActivityEntry, ActivityPage, ActivityQuery, ActivityTotals, Finding } from '../views';
import { overlaps, type Span, spanOf } from './entry';
import { type FindingRecord, groupIncidents, type Incident, incidentEntry } from './incidents';
import { type ControllerChange, controllerChanges } from './platform';
import type { RolloutRecord } from './rollouts';
import { type Gap, lateStarts, unwatchedStretches } from './unwatched';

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
}

type Place = Pick<ActivityEntry, 'startedAt' | 'id'>;

function newestFirst(a: Place, b: Place): number {
  return compareText(b.startedAt, a.startedAt) || compareText(a.id, b.id);
}

function totalsOf(rollouts: RolloutRecord[], incidents: ActivityEntry[], changes: ActivityEntry[]): ActivityTotals {
  const inState = (state: ActivityEntry['state']): string[] =>
    rollouts.flatMap(({ entry }) => (entry.state === state ? entry.id : []));
  const lengths = incidents.map(spanOf).flatMap(({ startAt, endAt }) => (endAt === null ? [] : endAt - startAt));
  return {
    rollouts: rollouts.length,
    underWay: inState('under-way').length,
    // A rollback counts when it happens, however long ago the build was promoted.
    rolledBack: new Set([...inState('rolled-back'), ...rollouts.flatMap(({ undoes }) => undoes ?? [])]).size,
    gateFailed: inState('gate-failed').length,
    incidents: incidents.length,
    open: incidents.length - lengths.length,
    ended: lengths.length,
    longestEndedSeconds: lengths.length > 0 ? Math.round(lengths.reduce((a, b) => Math.max(a, b)) / SECOND) : null,
    platformChanges: changes.length,
  };
}

function keyOf({ namespace, name }: ActivityEntry | Finding): string {
  return `${namespace}/${name}`;
}

/** What the viewer may see of the records, and asks for. */
function narrow(
  records: ActivityRecords,
  { namespace, owner = '' }: Partial<ActivityQuery>,
  scope: Scope,
): ActivityRecords {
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

/**
 * The page that a query asks for, as yet without figures, and by ID the incidents that those are read for.
 * What ended before `keptFrom` is left out.
 */
export function selectActivity(
  whole: ActivityRecords,
  query: ActivityQuery,
  scope: Scope,
  keptFrom: number,
): { page: Omit<ActivityPage, 'incomplete'>; incidents: Map<string, Incident> } {
  const { from, to, namespace, after, limit } = query;
  const isWithin = (span: Span): boolean => to >= keptFrom && overlaps(span, Math.max(from, keptFrom), to);
  const records = narrow(whole, query, scope);
  const rollouts = records.rollouts.filter(({ entry }) => isWithin(spanOf(entry)));
  const grouped = groupIncidents(records.findings)
    .filter((incident) => incident.some(isWithin))
    .map((incident) => ({ incident, entry: incidentEntry(incident) }));
  const incidents = grouped.map(({ entry }) => entry);
  const changes = [...records.changes, ...controllerChanges(records.controllerChanges)].filter((entry) =>
    isWithin(spanOf(entry)),
  );
  const rest = [...rollouts.map(({ entry }) => entry), ...incidents, ...changes]
    .filter((entry) => (!query.open || entry.endedAt === null) && (!after || newestFirst(after, entry) < 0))
    .sort(newestFirst);

  const ofAllOwners = query.owner === undefined ? records : narrow(whole, { namespace }, scope);
  const owners = [
    ...ofAllOwners.rollouts.flatMap(({ entry }) => (isWithin(spanOf(entry)) ? (entry.owner ?? []) : [])),
    ...ofAllOwners.findings.flatMap((record) => (isWithin(record) ? (record.finding.owner ?? []) : [])),
  ];
  const startsAt = records.startsAt.size > 0 ? Math.min(...records.startsAt.values()) : null;
  const page = {
    from: iso(from),
    to: iso(to),
    entries: rest.slice(0, limit),
    hasMore: rest.length > limit,
    totals: totalsOf(rollouts, incidents, changes),
    owners: [...new Set(owners)].sort(compareText),
    unwatched: unwatchedStretches([...records.gaps, ...lateStarts(records.startsAt)].filter(isWithin)),
    historyStartsAt: isoOrNull(startsAt),
  };
  return { page, incidents: new Map(grouped.map(({ entry, incident }) => [entry.id, incident])) };
}
