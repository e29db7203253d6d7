import { describeComparison } from '../fleet/comparison';
import { named, type Sentence, say } from '../format/sentence';
import { capitalise, sentence } from '../format/text';
import { describeLength, precedesHistory } from '../history/finding-length';
import { refKey } from '../observation/ref';
import { RECORDING_NOTE } from '../share/incident-summary';
import type { FoundDeployment } from '../share/lookup';
import { factsOf } from '../share/page-summary';
import type { Comparison, EventKind, Fact, TimelineEvent } from '../views';
import { between, type Outcome, type PastRollout, pastRollouts } from './rollouts';
import { offsetText, wallTime, type Zone } from './zone';

export interface Row extends Sentence {
  time: string;
  approximate: boolean;
  /** A gate's run in Temporal's UI. */
  url: string | null;
  momentAt: string | null;
}

export interface Section {
  title: string;
  column: string;
  rows: Row[];
  /** Stands in for no rows. */
  empty: string;
}

/** Already worded and in its zone, so that the page and the Markdown cannot differ. */
export interface Report {
  title: string;
  zone: string;
  notes: string[];
  facts: Fact[];
  sections: Section[];
}

const arrival: EventKind[] = ['pending', 'ramping', 'current'];
const sunset: EventKind[] = ['draining', 'deprecated', 'scaler-deleted', 'scaled-down', 'pruned'];
const gateResults: EventKind[] = ['gate-passed', 'gate-failed'];
const stepKinds: EventKind[] = [...arrival, 'registered', 'gate-started', ...gateResults, 'unknown-stretch', ...sunset];

function ofKind(events: TimelineEvent[], ...kinds: EventKind[]): TimelineEvent[] {
  return events.filter(({ kind }) => kinds.includes(kind));
}

/** The last steps of the build that a rollout replaced, unless and until that build comes back. */
function sunsetOf({ replaced, start, end }: PastRollout, events: TimelineEvent[]): TimelineEvent[] {
  if (!replaced || !end) return [];
  const later = events.filter(({ buildId, at }) => buildId === replaced && at >= start.at);
  const back = ofKind(later, ...arrival).find(({ at }) => at > end.at);
  // Temporal may stamp the old build's draining a moment before the promotion.
  return ofKind(later, ...sunset).filter(
    ({ kind, at }) => (at >= end.at || kind === 'draining') && !(back && at > back.at),
  );
}

const endTerms: Partial<Record<Outcome, string>> = {
  promoted: 'To promotion',
  'rolled back': 'To the rollback',
  'gate failed': 'To the failed gate',
  superseded: 'Until a newer build came',
};

function durations(rollout: PastRollout, own: TimelineEvent[], old: TimelineEvent[]): Fact[] {
  const { start, end, replaced } = rollout;
  const during = own.filter(({ at }) => at >= start.at && (!end || at <= end.at));
  const first = (events: TimelineEvent[], kind: EventKind): TimelineEvent | undefined => ofKind(events, kind)[0];
  const timedEnd = rollout.isUntimed ? null : end;
  return factsOf({
    'To register': between(start, first(during, 'registered')),
    Gate: between(first(during, 'gate-started'), ofKind(during, ...gateResults).at(-1)),
    Ramp: between(first(during, 'ramping'), timedEnd),
    [endTerms[end?.kind === 'current' ? 'promoted' : rollout.outcome] ?? 'To its last step']: between(start, timedEnd),
    [`Drain of ${replaced}`]: between(first(old, 'draining'), first(old, 'deprecated')),
    [`To the pruning of ${replaced}`]: timedEnd && between(start, first(old, 'pruned')),
  });
}

/** Follows the name of the build that a rollout replaced. */
function fateOf({ replaced, end }: PastRollout, old: TimelineEvent[], events: TimelineEvent[]): string {
  if (ofKind(old, 'pruned').length > 0) return '';
  const back = ofKind(events, ...arrival).filter(({ buildId, at }) => buildId === replaced && end && at > end.at);
  if (ofKind(back, 'current').length > 0) return ', which became current again';
  return back.length > 0 ? ', which became the target again' : ', not pruned yet';
}

/** A gate that fails on two queues is two findings in the same words. */
function distinct(rows: Row[]): Row[] {
  return [...new Map(rows.map((row) => [`${row.time} ${row.text}`, row])).values()];
}

function scalerFate(error: TimelineEvent, own: TimelineEvent[]): string {
  const [end] = ofKind(own.slice(own.indexOf(error)), 'scaler-recovered', 'scaler-deleted');
  if (!end) return 'not cleared';
  return `${end.kind === 'scaler-recovered' ? 'cleared' : 'not cleared: the autoscaler was deleted'} after ${between(error, end)}`;
}

function comparisonFacts(comparison: Comparison, since: string, isOpen: boolean): Fact[] {
  const stretch = comparison.basis === 'last-hour' ? 'in its last hour' : 'over the same stretch';
  return factsOf({
    [isOpen ? 'Comparison so far' : 'Last comparison']: describeComparison(comparison),
    'Compared with': say`${named(comparison.against)} ${stretch}, from the first traffic at ${since}`,
  });
}

export function buildReport(
  { deployment, timeline, status }: Omit<FoundDeployment, 'at'>,
  buildId: string,
  zone: Zone,
): Report {
  const { events, incomplete, startsAt = null } = timeline;
  const own = events.filter((event) => event.buildId === buildId);
  const tries = pastRollouts(events).filter((each) => each.buildId === buildId);
  const rollout = tries.at(-1);
  const old = rollout ? sunsetOf(rollout, events) : [];
  const isOver = ofKind(old, 'pruned').length > 0;
  const lastStep = isOver ? old.at(-1) : ofKind(own, ...stepKinds).at(-1);
  const from = own[0]?.at ?? status.now;
  const to = (isOver || lastStep?.kind === 'pruned') && lastStep ? lastStep.at : status.now;
  const steps = new Set([...ofKind(own, ...stepKinds), ...tries.flatMap((each) => sunsetOf(each, events))]);
  const during = events.filter(({ at, until }) => at <= to && (until === null || (until ?? at) >= from));
  const findings = events.filter((event) => event.buildId === buildId || (!event.buildId && during.includes(event)));

  // Where the clocks change within the report, an hour could be read two ways.
  const offsets = new Set([...own, { at: status.now }].map(({ at }) => zone.offsetAt(Date.parse(at))));
  const time = (at: string): string =>
    wallTime(Date.parse(at), zone) + (offsets.size > 1 ? ` ${offsetText(zone.offsetAt(Date.parse(at)))}` : '');
  const rows = (chosen: TimelineEvent[], remark?: (event: TimelineEvent) => string | null): Row[] =>
    distinct(
      chosen.map((event) => ({
        time: `${event.approximate ? '≈ ' : ''}${time(event.at)}`,
        text: remark?.(event) ? `${event.summary} (${remark(event)})` : event.summary,
        marks: event.summaryMarks,
        approximate: event.approximate,
        url: event.url ?? null,
        momentAt: event.momentAt ?? null,
      })),
    );

  const gaps = ofKind(during, 'not-watching');
  const isEarly = startsAt !== null && precedesHistory(from, startsAt);
  const noneWatched = gaps.length > 0 ? 'None seen while Rollcall was watching.' : 'None seen.';
  const none = isEarly ? 'Not known for the time before Rollcall’s history. None seen since.' : noneWatched;
  const sections: Section[] = [
    {
      title: 'Steps',
      column: 'Step',
      rows: rows(
        during.filter((each) => steps.has(each) || /^(deployment|controller)-/.test(each.kind)),
        ({ kind, until }) => (kind === 'unknown-stretch' && until ? `until ${time(until)}` : null),
      ),
      empty: 'No step is on record.',
    },
    {
      title: 'Gates',
      column: 'Result',
      rows: rows(ofKind(own, ...gateResults)),
      empty: 'No gate result is on record.',
    },
    {
      title: 'Pollers during the ramp',
      column: 'Pollers',
      rows: rows(ofKind(own, 'pollers-active')),
      empty:
        ofKind(own, 'ramping').length > 0
          ? 'Rollcall did not see every queue polled during the ramp.'
          : 'No ramp is on record.',
    },
    {
      title: 'KEDA and autoscaler errors',
      column: 'Error',
      rows: rows(ofKind(own, 'scaler-error'), (error) => scalerFate(error, own)),
      empty: none,
    },
    {
      title: 'Findings',
      column: 'Finding',
      rows: rows(
        ofKind(findings, 'finding-opened'),
        (finding) => `${finding.severity}, ${describeLength(finding, 'ended after')}`,
      ),
      empty: none,
    },
    {
      title: 'Not watched',
      column: 'Stretch',
      rows: rows(gaps, ({ until }) => (until ? null : 'not over yet')),
      empty: isEarly
        ? `Everything before ${time(startsAt)}, when Rollcall’s history begins.`
        : 'No gap is on record for this rollout.',
    },
  ];
  const version = deployment.versions.find((each) => each.buildId === buildId);
  const comparison = version?.comparison;
  const isOpen = deployment.comparison?.buildId === buildId;
  const shown = sections.flatMap((section) => section.rows);
  return {
    title: `Rollout of ${buildId} in ${refKey(deployment)}`,
    zone: zone.name,
    notes: [
      status.recording && RECORDING_NOTE,
      incomplete && `This report may lack events. ${sentence(incomplete)}`,
      (isEarly || sections[0]?.rows.some(({ momentAt }) => momentAt === null)) &&
        'Some steps are from before Rollcall’s history: it has only what Temporal and Kubernetes remembered of them.',
      shown.some((row) => row.approximate) && '≈ marks a time that Rollcall neither saw nor was told.',
    ].filter((note) => typeof note === 'string'),
    facts: [
      ...factsOf({
        Outcome: rollout ? capitalise(rollout.outcome) : 'Not on record',
        Replaced: rollout?.replaced && say`${named(rollout.replaced)}${fateOf(rollout, old, events)}`,
        'As of': `${time(status.now)} (${zone.name})`,
        Verdict: version && { text: version.verdict, marks: version.verdictMarks },
      }),
      ...(comparison ? comparisonFacts(comparison, time(comparison.since), isOpen) : []),
      ...(rollout ? durations(rollout, own, old) : []),
    ],
    sections: incomplete ? sections.map((section) => ({ ...section, empty: 'Not known.' })) : sections,
  };
}
