import { spellsOf } from '../history/finding-length';
import type { EventKind, Phase, TimelineEvent, VersionView } from '../views';
import { phases } from '../views/health';

export interface Stretch {
  from: number;
  to: number;
  /** It has not ended, so `to` is now. */
  open: boolean;
  /** It ended, at some time before `to`, while we were not watching. */
  isUncertain?: boolean;
  event: TimelineEvent;
}

export interface Bar extends Stretch {
  /** `unknown` is a stretch that Temporal no longer tells. */
  phase: Phase | 'unknown';
}

export interface GateMark {
  at: number;
  result: 'running' | 'passed' | 'failed';
  event: TimelineEvent;
}

type LaneVersion = Pick<VersionView, 'buildId' | 'phase' | 'phaseSince' | 'phaseSinceApproximate'>;

export interface Lane<Version extends LaneVersion = LaneVersion> {
  version: Version;
  /** A `pruned` bar is drawn as a mark at its start. */
  bars: Bar[];
  gates: GateMark[];
  outages: Stretch[];
}

/** Events that last: `not-watching` and `finding-opened`. A finding that came back has a stretch for each spell. */
export function stretchesOf(events: TimelineEvent[], kind: EventKind, now: number): Stretch[] {
  return events
    .filter((event) => event.kind === kind && event.severity !== 'info')
    .flatMap((event) =>
      spellsOf(event).map((spell, index, all) => {
        const from = Math.min(spell.from, now);
        const stretch = { from, to: Math.max(from, Math.min(spell.to, now)), open: spell.to === Infinity, event };
        return event.lastSeenAt && index === all.length - 1 ? { ...stretch, isUncertain: true } : stretch;
      }),
    );
}

/** Each change of the controller's version, lasting until the next. */
export function controllerChanges(events: TimelineEvent[], now: number): Stretch[] {
  return stretchesOf(events, 'controller-changed', now).map((change, place, all) => {
    const next = all[place + 1];
    return next ? { ...change, to: next.from, open: false } : change;
  });
}

/** Without history a version still has the phase that it is in. */
function presentPhase({ buildId, phase, phaseSince, phaseSinceApproximate }: LaneVersion): TimelineEvent[] {
  return phaseSince
    ? [{ at: phaseSince, kind: phase, buildId, summary: '', summaryMarks: [], approximate: phaseSinceApproximate }]
    : [];
}

function barsOf(events: TimelineEvent[], now: number): Bar[] {
  const bars: Bar[] = [];
  let to = now;
  for (const event of events.toReversed()) {
    const phase = event.kind === 'unknown-stretch' ? 'unknown' : phases.find((candidate) => candidate === event.kind);
    if (!phase) continue;
    // Steps stamped alike, or by a clock ahead of ours, each keep a moment of their own for the axis to widen.
    const from = Math.min(Date.parse(event.at), to - 1);
    bars.unshift({ phase, from, to, open: bars.length === 0, event });
    to = from;
  }
  return bars;
}

function gatesOf(events: TimelineEvent[], version: LaneVersion, now: number): GateMark[] {
  const results = events.filter((event) => event.kind === 'gate-passed' || event.kind === 'gate-failed');
  const running = events.filter(
    (event) =>
      event.kind === 'gate-started' &&
      version.phase === 'pending' &&
      !results.some((result) => Date.parse(result.at) >= Date.parse(event.at) && result.url === event.url),
  );
  return [...results, ...running].map((event) => ({
    at: Math.min(Date.parse(event.at), now),
    result: event.kind === 'gate-started' ? 'running' : event.kind === 'gate-passed' ? 'passed' : 'failed',
    event,
  }));
}

export function buildLanes<Version extends LaneVersion>(
  versions: Version[],
  events: TimelineEvent[],
  now: number,
): Lane<Version>[] {
  return versions.map((version) => {
    const own = events.filter((event) => event.buildId === version.buildId);
    const bars = barsOf(own, now);
    return {
      version,
      bars: bars.length > 0 ? bars : barsOf(presentPhase(version), now),
      gates: gatesOf(own, version, now),
      outages: stretchesOf(own, 'finding-opened', now),
    };
  });
}

const keptOfPhase: Partial<Record<Phase, number>> = { deprecated: 5, pruned: 2 };

/** Leaves out the older retired versions. `versions` is newest first. */
export function recentVersions<Version extends LaneVersion>(versions: Version[]): Version[] {
  const seen = new Map<Phase, number>();
  return versions.filter(({ phase }) => {
    const count = (seen.get(phase) ?? 0) + 1;
    seen.set(phase, count);
    return count <= (keptOfPhase[phase] ?? count);
  });
}

/** A version's own events, and during its life, the times when we were not watching or the controller changed. */
export function lifeStory(events: TimelineEvent[], buildId: string): TimelineEvent[] {
  const own = events.filter((event) => event.buildId === buildId);
  const born = Date.parse(own[0]?.at ?? '');
  const last = own.findLast((event) => phases.some((phase) => phase === event.kind));
  const ended = last?.kind === 'pruned' ? Date.parse(last.at) : Number.POSITIVE_INFINITY;
  const isGapInLife = ({ kind, at, until }: TimelineEvent): boolean =>
    kind === 'not-watching' && Date.parse(at) < ended && (!until || Date.parse(until) > born);
  const isChangeInLife = ({ kind, at }: TimelineEvent): boolean =>
    (kind === 'controller-changed' || kind === 'deployment-renamed') && Date.parse(at) > born && Date.parse(at) < ended;
  return events.filter((event) => event.buildId === buildId || isGapInLife(event) || isChangeInLife(event));
}
