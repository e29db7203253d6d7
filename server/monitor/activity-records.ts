import type { FindingRecord } from '@/lib/activity/incidents';
import type { ActivityRecords } from '@/lib/activity/listing';
import { PlatformHistory } from '@/lib/activity/platform';
import { rolloutBefore, rolloutRecords, SOON_AFTER_MS } from '@/lib/activity/rollouts';
import { mostTelling, type Sighting } from '@/lib/activity/sightings';
import { beyondStops, type Gap } from '@/lib/activity/unwatched';
import { compareText } from '@/lib/format/text';
import { iso, MINUTE } from '@/lib/format/time';
import { beganUnwatched } from '@/lib/history/finding-length';
import { eventsAt } from '@/lib/history/moments';
import { refKey, temporalName } from '@/lib/observation/ref';
import { isArrival } from '@/lib/report/rollouts';
import type { DeploymentView, Finding, TimelineEvent } from '@/lib/views';
import { isRollingOut } from '@/lib/views/health';
import { whyUnwatched } from '@/lib/views/unwatched';
import {
  type Build,
  readBuildEvents,
  readEntries,
  readPassingEvents,
  readRolloutBuilds,
} from '../store/activity-reads';
import { inChunks } from '../store/batches';
import { clusterMomentSchema } from '../store/parse';
import type { FindingReader, Logged } from './activity-findings';
import type { Archive } from './archive';

/** So few that their events and views are garbage before the collector has had to move them. */
const DEPLOYMENTS_AT_ONCE = 25;

export interface Reading {
  archive: Archive;
  findings: FindingReader;
  clusters: string[];
  /** As they are shown now. */
  views: DeploymentView[];
  platformFindings: Finding[];
  from: number;
  to: number;
  now: number;
}

/** The oldest view that a link may name: retention goes on while somebody reads. */
function keptFrom({ archive, now }: Reading): number {
  return Math.min(archive.cutoff() + 10 * MINUTE, now);
}

/** A finding that lasts is told as it is now, with its link to where history first shows that. */
function withPresent(
  past: Sighting,
  live: Finding | undefined,
  now: number,
): Pick<FindingRecord, 'finding' | 'shownAt'> {
  if (!live) return { finding: past.finding, shownAt: past.at };
  const best = mostTelling(past, { at: now, finding: live });
  return {
    finding: { ...live, cards: best.finding.cards },
    shownAt: live.severity === best.finding.severity ? best.at : now,
  };
}

async function readPlatform(reading: Reading, cluster: string): Promise<PlatformHistory> {
  const { archive, platformFindings, from, to } = reading;
  const history = new PlatformHistory(cluster);
  const lastingIds = platformFindings.flatMap(({ id, severity }) => (severity === 'info' ? [] : id));
  for await (const { at, json } of readEntries(archive.db, { table: 'moments', subject: cluster, build: '' }, from)) {
    if (at > to && !history.awaitsEnd(to, lastingIds)) break;
    const moment = clusterMomentSchema.safeParse(JSON.parse(json)).data;
    if (moment) history.note(at, moment);
  }
  const silentSince = archive.silentSince(cluster);
  if (silentSince !== null && history.stops.at(-1)?.endAt !== null)
    history.stops.push({ startAt: silentSince, endAt: null });
  return history;
}

/** By deployment, oldest first. They reach back to before each incident, to tell whether a rollout preceded it. */
async function readSteps(
  { archive, views, from, to }: Reading,
  logged: Logged[],
  damaged: Set<string>,
): Promise<Map<string, TimelineEvent[]>> {
  const starts = new Map(views.map((view) => [view, from]));
  for (const { view, event } of logged) {
    starts.set(view, Math.min(starts.get(view) ?? from, Date.parse(event.at) - SOON_AFTER_MS));
  }
  const wanted = [...starts].map(([view, at]) => ({ deployment: refKey(view), from: at }));
  // A target may have waited since before the last promotion.
  const waiting = views.flatMap((view) =>
    (isRollingOut(view.rollout) ? [view.rollout.target, view.rollout.current] : []).flatMap((build): Build[] =>
      build === null ? [] : [{ deployment: refKey(view), build }],
    ),
  );
  const found = await readRolloutBuilds(archive.db, wanted, to);
  const highs = new Map(found.map(({ deployment, high }) => [deployment, high]));
  const distinct = new Map([...found, ...waiting].map((each) => [`${each.deployment} ${each.build}`, each]));
  const steps = new Map<string, TimelineEvent[]>();
  for (const [deployment, revisions] of await readBuildEvents(archive.db, [...distinct.values()], damaged)) {
    // A later return of one of these builds would seem to follow at once.
    const high = highs.get(deployment) ?? to;
    const events = eventsAt(revisions, Infinity).filter((event) => !isArrival(event) || Date.parse(event.at) <= high);
    steps.set(
      deployment,
      events.sort((a, b) => compareText(a.at, b.at)),
    );
  }
  return steps;
}

/** Adds the rollouts of the reading's deployments, and the findings that they have `logged`. */
async function readDeployments(
  reading: Reading,
  logged: Logged[],
  resumptions: Map<DeploymentView, string[]>,
  records: ActivityRecords,
): Promise<void> {
  const { views, from, now } = reading;
  const steps = await readSteps(reading, logged, records.damaged);
  for (const view of views) {
    records.rollouts.push(...rolloutRecords(view, steps.get(refKey(view)) ?? [], from, keptFrom(reading)));
  }
  for (const [{ view, event }, seen] of await reading.findings.read(logged, keptFrom(reading), now)) {
    const startAt = Date.parse(event.at);
    const endAt = seen.loweredAt ?? (event.until ? Date.parse(event.until) : null);
    const live = view.findings.find(({ id }) => endAt === null && id === event.findingId);
    const { finding, shownAt } = withPresent(seen, live, now);
    records.findings.push({
      finding: { ...finding, owner: view.owner },
      startAt,
      endAt,
      shownAt,
      approximate: event.lastSeenAt !== undefined || beganUnwatched(event, resumptions.get(view) ?? []),
      afterRollout: rolloutBefore(steps.get(refKey(view)) ?? [], startAt),
    });
  }
}

/** All that history holds of a stretch, for no viewer in particular. */
export async function readRecords(reading: Reading): Promise<ActivityRecords> {
  const { archive, clusters, views, platformFindings, from, to, now } = reading;
  const records: ActivityRecords = {
    owners: new Map(clusters.map((cluster) => [cluster, new Map()])),
    rollouts: [],
    findings: [],
    changes: [],
    controllerChanges: [],
    gaps: [],
    startsAt: new Map(),
    damaged: new Set(),
  };
  const platforms = new Map<string, PlatformHistory>();
  for (const cluster of clusters) {
    const history = await readPlatform(reading, cluster);
    platforms.set(cluster, history);
    const startAt = await archive.start([cluster]);
    if (startAt !== null) records.startsAt.set(cluster, startAt);
    records.changes.push(...history.changes);
    records.gaps.push(
      ...history.stops.map(({ stalled, ...stop }) => ({ ...stop, cluster, key: null, reason: whyUnwatched(stalled) })),
    );
    for (const record of history.findings()) {
      const live = platformFindings.find(({ id }) => record.endAt === null && id === record.finding.id);
      const past = { at: Math.max(record.shownAt, keptFrom(reading)), finding: record.finding };
      records.findings.push({ ...record, ...withPresent(past, live, now) });
    }
  }

  const passing = await readPassingEvents(archive.db, from, to, records.damaged);
  const logged = new Map<DeploymentView, Logged[]>();
  const resumptions = new Map<DeploymentView, string[]>();
  for (const view of views) {
    const { cluster, blind } = view;
    const key = temporalName(view);
    records.owners.get(cluster)?.set(key, view.owner);
    const all = passing.get(refKey(view)) ?? [];
    const revisions = all.filter(({ event }) => event.kind === 'finding-opened');
    const regained = [iso(records.startsAt.get(cluster) ?? 0)];
    resumptions.set(view, regained);
    const opened: Logged[] = [];
    logged.set(view, opened);
    for (const event of eventsAt(all, Infinity)) {
      const { kind, at, until, severity, reason = '' } = event;
      if (kind === 'finding-opened' && severity !== 'info') opened.push({ view, event, revisions });
      if (kind === 'controller-changed') records.controllerChanges.push({ cluster, key, event });
      if (kind !== 'not-watching') continue;
      if (until) regained.push(until);
      const gap: Gap = { cluster, key, reason, startAt: Date.parse(at), endAt: until ? Date.parse(until) : null };
      records.gaps.push(...beyondStops(gap, platforms.get(cluster)?.stops ?? [], blind));
    }
  }

  for (const chunk of inChunks(views, DEPLOYMENTS_AT_ONCE)) {
    const theirs = chunk.flatMap((view) => logged.get(view) ?? []);
    await readDeployments({ ...reading, views: chunk }, theirs, resumptions, records);
  }
  return records;
}
