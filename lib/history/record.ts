import { named, namesIn, say } from '../format/sentence';
import { formatSpan, iso, isoOrNull, SECOND } from '../format/time';
import type { Memory } from '../scene/memory';
import { scalerAfterStop } from '../scene/scaler-memory';
import type { Scene, Version } from '../scene/scene';
import type { TrackedFinding } from '../scene/tracked-findings';
import type { TimelineEvent } from '../views';
import { whyUnwatched } from '../views/unwatched';
import { recordDeployment } from './deployment';
import { type KeyedEvent, summaryOf } from './event';
import { beganUnwatched, describeLength, precedesHistory } from './finding-length';
import { recordMilestones } from './milestones';
import { recordSteps, type Watch } from './steps';

function gapEvent({ sinceAt, reason }: NonNullable<Memory['gap']>, until: number | null): KeyedEvent {
  const length = until === null ? '' : ` for ${formatSpan(sinceAt, until)}`;
  const summary = `Not watching${length}: ${reason}`;
  return {
    key: `gap/${sinceAt}`,
    event: {
      at: iso(sinceAt),
      kind: 'not-watching',
      buildId: null,
      ...summaryOf(summary),
      approximate: false,
      until: isoOrNull(until),
      reason,
    },
  };
}

/** Opens the gap since a stopped or stalled Rollcall last ran. The next assessment with full sight closes it. */
export function resumeAfterStop(
  stored: Memory,
  stoppedAt: number,
  stalled = false,
): { memory: Memory; events: KeyedEvent[] } {
  const findings = stored.findings.map((each) =>
    each.finding && each.closedAt === null ? { ...each, staleAt: each.staleAt ?? stoppedAt } : each,
  );
  const versions = stored.versions.map((version) => ({
    ...version,
    scalers: version.scalers.map((each) => scalerAfterStop(each, stoppedAt)),
  }));
  const memory = { ...stored, findings, versions };
  if (memory.gap || memory.deletedAt !== null) return { memory, events: [] };
  const gap = { sinceAt: stoppedAt, reason: whyUnwatched(stalled) };
  return { memory: { ...memory, gap }, events: [gapEvent(gap, null)] };
}

/** `blind` is why we cannot see, if so. Nothing is a gap before the first phase is on record. */
export function recordGap(
  previous: Memory,
  blind: string | null,
  now: number,
): { gap: Memory['gap']; events: KeyedEvent[] } {
  if (blind === null) return { gap: null, events: previous.gap ? [gapEvent(previous.gap, now)] : [] };
  if (previous.gap || !hasHistory(previous)) return { gap: previous.gap, events: [] };
  const gap = { sinceAt: now, reason: blind };
  return { gap, events: [gapEvent(gap, null)] };
}

function hasHistory(memory: Memory): boolean {
  return memory.shelf !== undefined || memory.versions.some((version) => version.steps.length > 0);
}

function recordVersion(
  scene: Scene,
  version: Version,
  watch: Watch,
  canRecordSteps: boolean,
): { version: Version; events: KeyedEvent[] } {
  const phases = canRecordSteps ? recordSteps(scene, version, watch) : { steps: version.memory.steps, events: [] };
  const isSame = phases.steps === version.memory.steps;
  if (version.dormant && isSame) return { version, events: [] };
  const stepped = isSame
    ? version
    : { ...version, dormant: undefined, memory: { ...version.memory, steps: phases.steps } };
  const { pollersNoted, events } = recordMilestones(scene, stepped, watch.before, watch.watched);
  return {
    version:
      pollersNoted === stepped.memory.pollersNoted
        ? stepped
        : { ...stepped, memory: { ...stepped.memory, pollersNoted } },
    events: [...phases.events, ...events],
  };
}

/** Puts what changed on the timeline, and returns the scene with its versions' steps up to date. */
export function recordScene(
  scene: Scene,
  previous: Memory,
  canRecordSteps: boolean,
): { scene: Scene; events: KeyedEvent[] } {
  const watched = previous.gap === null && hasHistory(previous);
  const knownAt = previous.gap?.sinceAt ?? previous.routing?.asOfAt ?? 0;
  const known = new Map(previous.versions.map((version) => [version.buildId, version]));
  const recorded = scene.versions.map((each) =>
    recordVersion(scene, each, { watched, knownAt, before: known.get(each.buildId) }, canRecordSteps),
  );
  const events = [...recorded.flatMap((each) => each.events), ...recordDeployment(scene, previous, watched)];

  const versions = recorded.map((each) => each.version);
  if (versions.every((version, index) => version === scene.versions[index])) return { scene, events };
  const updated = (version: Version | undefined): Version | undefined =>
    version && versions[scene.versions.indexOf(version)];
  const { current, target, candidate } = scene;
  return {
    scene: { ...scene, versions, current: updated(current), target: updated(target), candidate: updated(candidate) },
    events,
  };
}

/** One event per finding, rewritten when it worsens, ends or returns. */
export function recordFindings(before: TrackedFinding[], after: TrackedFinding[]): KeyedEvent[] {
  return after.flatMap(({ finding, closedAt, worst, breaks, staleAt, unwatchedMs = 0 }) => {
    if (!finding || !worst) return [];
    const known = before.find((each) => each.finding?.id === finding.id);
    if (known?.closedAt === closedAt && known.worst?.severity === worst.severity) return [];
    const { taskQueue } = finding;
    const told = { text: worst.summary, marks: worst.summaryMarks };
    const queue = taskQueue && !namesIn(told).includes(taskQueue) ? say` on ${named(taskQueue)}` : '';
    const event: TimelineEvent = {
      at: finding.since,
      kind: 'finding-opened',
      buildId: finding.buildId ?? null,
      ...summaryOf(say`${named(finding.rule)}${queue}: ${told}`),
      approximate: false,
      until: isoOrNull(closedAt),
      findingId: finding.id,
      ...(breaks && { breaks }),
      ...(unwatchedMs >= SECOND && { unwatchedSeconds: Math.round(unwatchedMs / SECOND) }),
      ...(closedAt !== null && staleAt !== undefined && { lastSeenAt: iso(staleAt) }),
      rule: finding.rule,
      severity: worst.severity,
    };
    return [{ key: `finding/${finding.id}`, event }];
  });
}

/** The stored events, oldest first, with the end of each finding as an event of its own. */
export function toTimeline(stored: TimelineEvent[], startsAt: string | null): TimelineEvent[] {
  const resumptions = stored.flatMap(({ kind, until }) => (kind === 'not-watching' && until ? until : []));
  if (startsAt && stored.some(({ at }) => precedesHistory(at, startsAt))) resumptions.push(startsAt);
  const events = stored.map((event) =>
    ['finding-opened', 'scaler-error'].includes(event.kind) && beganUnwatched(event, resumptions)
      ? { ...event, approximate: true }
      : event,
  );
  const ends = events.flatMap((opened): TimelineEvent[] => {
    const { until, breaks: _, lastSeenAt, unwatchedSeconds: __, ...event } = opened;
    if (event.kind !== 'finding-opened' || !until) return [];
    const summary = summaryOf(say`${named(event.rule ?? '')} ${describeLength(opened, 'ends after')}`);
    return [{ ...event, at: until, kind: 'finding-closed', ...summary, approximate: lastSeenAt !== undefined }];
  });
  return [...events, ...ends].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
