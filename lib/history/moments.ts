import { iso, MINUTE, SECOND } from '../format/time';
import { summarise } from '../present/summary';
import { blindVerdict } from '../present/verdict';
import { thresholds } from '../settings/thresholds';
import type {
  DeploymentSummary,
  DeploymentView,
  Finding,
  StatusView,
  TaskQueueView,
  TimelineEvent,
  VersionView,
} from '../views';
import { isRetired } from '../views/health';
import type { Revision } from './event';

/** A deployment as shown at one instant. Its versions are stored apart, so that an unchanged one is stored once. */
export type DeploymentMoment = Omit<DeploymentView, 'versions' | 'builds'> &
  Pick<DeploymentSummary, 'queues' | 'builds' | 'pods'>;
export type ClusterMoment = Pick<StatusView, 'listing' | 'stalled' | 'sources' | 'findings' | 'clusters'>;

export function toMoment(view: DeploymentView): DeploymentMoment {
  const { versions: _, ...deployment } = view;
  const { queues, builds, pods } = summarise(view);
  return { queues, pods, ...deployment, builds };
}

export function toView(moment: DeploymentMoment, versions: Map<string, VersionView>): DeploymentView {
  const { queues: _, pods: __, builds, ...deployment } = moment;
  return { ...deployment, versions: builds.flatMap((buildId) => versions.get(buildId) ?? []) };
}

export function toSummary(moment: DeploymentMoment): DeploymentSummary {
  const { queues, builds, pods } = moment;
  return { ...summarise(toView(moment, new Map())), queues, builds, pods };
}

function findingsFingerprint(findings: Finding[]): unknown {
  return findings.map(({ id, severity, title, stale, explainedBy, crash }) => [
    id,
    severity,
    title,
    stale,
    explainedBy,
    crash && [crash.quote, crash.output?.at, crash.unread?.reason],
  ]);
}

/** Rounded to a power of two, and nothing for the young backlog that comes and goes on any busy queue. */
function backlogFingerprint(backlog: TaskQueueView['backlog']): number {
  const isLasting = backlog && backlog.ageSeconds * SECOND >= thresholds.backlogStalledMs;
  return isLasting ? Math.round(Math.log2(backlog.count + 1)) : 0;
}

/** The fingerprints change with the story, not with every reading's times and backlog. */
export function versionFingerprint(version: VersionView): string {
  const { taskQueues, pods, events: _, links: __, pinned, work, comparison, ...rest } = version;
  return JSON.stringify([
    rest,
    taskQueues.map(({ name, type, state, health, pollers, backlog }) => [
      name,
      type,
      state,
      health,
      pollers.map((each) => each.state),
      backlogFingerprint(backlog),
    ]),
    pods.map(({ name, ready, status, restarts }) => [name, ready, status, restarts]),
    pinned?.count.toPrecision(1),
    work?.unmeasured.length,
    comparison?.verdict,
  ]);
}

export function deploymentFingerprint({
  kind,
  owner,
  health,
  blind,
  deletingAt,
  deletedAt,
  rollout,
  comparison,
  ladder,
  findings,
  versions,
  builds,
}: DeploymentView): string {
  const { next, ...routing } = rollout;
  return JSON.stringify([
    kind,
    owner,
    health,
    blind,
    deletingAt,
    deletedAt,
    routing,
    next?.dueAt,
    comparison && [comparison.buildId, comparison.verdict],
    ladder,
    findingsFingerprint(findings),
    (builds ?? versions).length,
  ]);
}

export function clusterFingerprint({ listing, stalled, sources, findings, clusters = [] }: ClusterMoment): string {
  return JSON.stringify([
    listing,
    stalled,
    sources.map(({ name, state, access, namespaces }) => [name, state, access, namespaces]),
    findingsFingerprint(findings),
    // These decide who is shown a finding.
    findings.map(({ affects, namespaces }) => [affects, namespaces]),
    clusters.map(({ controllers, unseen, ...rest }) => [
      rest,
      Object.keys(unseen),
      controllers.map(({ pods, ...controller }) => [controller, pods.map(({ name, ready }) => [name, ready])]),
    ]),
  ]);
}

/** How soon the figures of an unchanged story are stored again: often early in an incident or a ramp, and ever less. */
export function refreshAfterMs(view: DeploymentView, pollIntervalMs: number, now: number): number {
  const { findings, comparison, versions } = view;
  const isRamping = versions.some(({ phase, work }) => phase === 'ramping' && work?.workflows?.total);
  const rampMs = comparison && isRamping ? now - Date.parse(comparison.since) : Infinity;
  const ages = findings
    .filter(({ severity, stale }) => severity !== 'info' && !stale)
    .map(({ since }) => now - Date.parse(since));
  return Math.max(pollIntervalMs, Math.min(Math.min(...ages) / 10, rampMs / 4));
}

/** For a stretch in which Rollcall did not run. Findings that were open say so, but decide nothing. */
export function unwatched(view: DeploymentView, at: number, blind = 'Rollcall was not watching'): DeploymentView {
  const verdict = blindVerdict(`${blind} at this time.`);
  return {
    ...view,
    health: 'unknown',
    ...verdict,
    blind,
    comparison: null,
    assessedAt: iso(at),
    workersHealthy: { status: 'Unknown', reason: 'PollerStatusUnknown', message: blind, lastTransitionTime: iso(at) },
    versions: view.versions.map((version) =>
      isRetired(version.phase) ? version : { ...version, health: 'unknown', ...verdict, work: null },
    ),
  };
}

/** For a stretch whose views could not be kept, so that the last one before it does not stand for them. */
export function unrecorded(view: DeploymentView, at: number): DeploymentView {
  const versions = view.versions.map((version) =>
    isRetired(version.phase) ? version : { ...version, taskQueues: [] },
  );
  const findings = view.findings.map((finding) => ({ ...finding, stale: true }));
  return unwatched({ ...view, versions, findings }, at, 'History was not being kept');
}

const PROMPT_MS = 2 * MINUTE;

/**
 * `momentAt` comes in as when we recorded the event. That is just after it happened, and is the first view to show it;
 * for one that we learned of late, the view of its own time is the true one.
 */
export function withMoments(events: TimelineEvent[], historyStart: number | null): TimelineEvent[] {
  return events.map((event) => {
    const at = Date.parse(event.at);
    const recordedAt = Date.parse(event.momentAt ?? event.at);
    const isPrompt = event.kind === 'finding-opened' || (event.kind !== 'not-watching' && recordedAt - at < PROMPT_MS);
    const momentAt = isPrompt ? Math.max(at, recordedAt) : at;
    return { ...event, momentAt: historyStart !== null && momentAt >= historyStart ? iso(momentAt) : null };
  });
}

/** The events as they stood at an instant, each with when it was first recorded as its `momentAt`. */
export function eventsAt(revisions: Revision[], at: number): TimelineEvent[] {
  const events = new Map<string, TimelineEvent>();
  for (const { key, event, recordedAt } of revisions) {
    const known = events.get(key);
    // A stretch in which we did not run can only be recorded afterwards.
    const isGap = !known && event.kind === 'not-watching' && Date.parse(event.at) <= at;
    if (recordedAt <= at || isGap) events.set(key, { ...event, momentAt: known?.momentAt ?? iso(recordedAt) });
  }
  return [...events.values()];
}
