import { compareText, shortHash } from '../format/text';
import { iso, SECOND } from '../format/time';
import { thresholds } from '../settings/thresholds';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';
import { keepWords } from './crashes';
import type { Subject, TrackedFinding } from './memory';

export type { Need, Subject, TrackedFinding } from './memory';

const KEPT_BREAKS = 20;

/** A finding as its rule sees it now, before it has an identity. */
type Draft = Omit<Finding, 'id' | 'since' | 'returnedAt' | 'stale'>;

export interface Sighting extends Subject {
  held: boolean;
  draft(sinceAt: number, seenAt: number): Draft;
}

/** It is being seen, but has not lasted for the hold time. */
export function isHolding({ finding, seenAt, closedAt }: TrackedFinding): boolean {
  return finding === null || (closedAt !== null && seenAt > closedAt);
}

function breaksOf(known: TrackedFinding | undefined, seenAt: number): TrackedFinding['breaks'] {
  if (!known || known.closedAt === null) return known?.breaks;
  const { count, seconds, latest } = known.breaks ?? { count: 0, seconds: 0, latest: [] };
  return {
    count: count + 1,
    seconds: seconds + (seenAt - known.closedAt) / SECOND,
    latest: [...latest, { at: iso(known.closedAt), until: iso(seenAt) }].slice(-KEPT_BREAKS),
  };
}

function sighted(
  { held, draft, ...subject }: Sighting,
  known: TrackedFinding | undefined,
  holdMs: number,
  now: number,
): TrackedFinding {
  const isOpen = known !== undefined && known.finding !== null && known.closedAt === null;
  const seenAt = known && (isOpen || isHolding(known)) ? known.seenAt : now;
  if (held && !isOpen && now - seenAt < holdMs) {
    return { finding: null, closedAt: null, worst: null, ...known, ...subject, seenAt };
  }
  const since = known?.finding?.since ?? iso(seenAt);
  const id = known?.finding?.id ?? `${subject.rule}-${shortHash(subject.key + since)}`;
  const breaks = breaksOf(known, seenAt);
  const returnedAt = breaks?.latest.at(-1)?.until;
  const finding = { id, ...draft(Date.parse(since), seenAt), since, ...(returnedAt && { returnedAt }), stale: false };
  // A finding that returns may well have another cause.
  if (finding.crash && isOpen) finding.crash = keepWords(known.finding?.crash, finding.crash);
  const staleMs = known?.staleAt === undefined ? 0 : (known.closedAt ?? now) - known.staleAt;
  const unwatchedMs = (known?.unwatchedMs ?? 0) + staleMs;
  const past = { worst: known?.worst ?? null, ...(breaks && { breaks }), ...(unwatchedMs > 0 && { unwatchedMs }) };
  return { ...subject, seenAt, finding, closedAt: null, ...past };
}

function unsighted(known: TrackedFinding, canDisprove: boolean, now: number): TrackedFinding[] {
  // Time in which we could not look does not count towards the hold time.
  if (!known.finding) return [];
  if (known.closedAt !== null) return [{ ...known, seenAt: known.closedAt }];
  if (canDisprove) return [{ ...known, closedAt: now }];
  return [{ ...known, staleAt: known.staleAt ?? now, finding: { ...known.finding, stale: true } }];
}

/** Gives findings an identity that lasts through flapping, and closes one only when it is disproved. */
export function trackFindings(
  sightings: Sighting[],
  previous: TrackedFinding[],
  canDisprove: (unsighted: TrackedFinding) => boolean,
  holdMs: number,
  now: number,
): TrackedFinding[] {
  const recent = previous.filter(
    (each) => isHolding(each) || now - (each.closedAt ?? now) <= thresholds.findingReturnMs,
  );
  const known = new Map(recent.map((each) => [each.key, each]));
  const seen = new Map(sightings.map((sighting) => [sighting.key, sighting]));
  return [
    ...[...seen.values()].map((sighting) => sighted(sighting, known.get(sighting.key), holdMs, now)),
    ...recent.filter(({ key }) => !seen.has(key)).flatMap((each) => unsighted(each, canDisprove(each), now)),
  ].sort((a, b) => compareText(a.key, b.key));
}

export function noteWorst(tracked: TrackedFinding): TrackedFinding {
  const { finding, worst } = tracked;
  if (!finding || (worst && compareSeverity(finding.severity, worst.severity) >= 0)) return tracked;
  const { severity, summary, summaryMarks } = finding;
  return { ...tracked, worst: { severity, summary, summaryMarks } };
}

export function openFindings(tracked: TrackedFinding[]): Finding[] {
  return tracked.flatMap(({ finding, closedAt }) => (finding && closedAt === null ? [finding] : []));
}
