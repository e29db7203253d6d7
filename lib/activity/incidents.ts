import { compareFindings, deploymentsHitBy, foldCards } from '../findings/cards';
import { crashQuoteOf } from '../findings/crash-quote';
import { type Phrase, say } from '../format/sentence';
import { compareText, shortHash, withoutFullStop } from '../format/text';
import { formatDuration, MINUTE } from '../format/time';
import { pageUrl } from '../links/urls';
import type { ActivityEntry, Finding } from '../views';
import { type Span, toEntry } from './entry';

/** One finding, from its opening to its end. */
export interface FindingRecord extends Span {
  /** As it is now while it lasts, and else at its worst. */
  finding: Finding;
  shownAt: number;
  approximate: boolean;
  afterRollout: ActivityEntry['afterRollout'];
}

/** The findings that shared a card at some time, oldest first. */
export type Incident = [FindingRecord, ...FindingRecord[]];

/** A cause closes only once its pods have run well for the startup grace, some minutes after the harm has ended. */
const LINGER_MS = 5 * MINUTE;

function byStart(a: FindingRecord, b: FindingRecord): number {
  return a.startAt - b.startAt || compareText(a.finding.id, b.finding.id);
}

export function groupIncidents(records: FindingRecord[]): Incident[] {
  const joined = new Map<FindingRecord, FindingRecord>();
  function rootOf(record: FindingRecord): FindingRecord {
    let root = record;
    for (let next = joined.get(root); next; next = joined.get(root)) root = next;
    if (root !== record) joined.set(record, root);
    return root;
  }
  const sorted = records.toSorted(byStart);
  const lastToEnd = new Map<string, FindingRecord>();
  for (const record of sorted) {
    for (const key of record.finding.cards) {
      const other = lastToEnd.get(key);
      const otherEndAt = other ? (other.endAt ?? Infinity) : -Infinity;
      if (other && otherEndAt >= record.startAt && rootOf(other) !== rootOf(record)) {
        joined.set(rootOf(record), rootOf(other));
      }
      if ((record.endAt ?? Infinity) > otherEndAt) lastToEnd.set(key, record);
    }
  }
  const incidents = new Map<FindingRecord, Incident>();
  for (const record of sorted) {
    const incident = incidents.get(rootOf(record));
    if (incident) incident.push(record);
    else incidents.set(rootOf(record), [record]);
  }
  return [...incidents.values()];
}

/** "Out of memory" in mid-sentence, but "CRD missing" as it is. */
function lowered(title: string): string {
  return title.replace(/^[A-Z](?=[a-z]* |[a-z]*$)/, (letter) => letter.toLowerCase());
}

function lastEndOf(records: FindingRecord[]): number {
  return Math.max(...records.map(({ endAt }) => endAt ?? Infinity));
}

/** Of one whose findings have all closed. */
function endOf(incident: Incident): number {
  const causes = new Set(incident.flatMap(({ finding }) => finding.explainedBy));
  const mendedAt = lastEndOf(incident.filter(({ finding }) => !causes.has(finding.rule)));
  const closedAt = lastEndOf(incident);
  return closedAt - mendedAt <= LINGER_MS ? mendedAt : closedAt;
}

/** An outage of minutes, inside hours of lesser trouble, must not read as an outage of hours. */
function ownLength(incident: Incident, lead: Finding, endAt: number): string {
  const own = incident.filter(({ finding }) => finding.rule === lead.rule);
  const ms = lastEndOf(own) - (own[0] ?? incident[0]).startAt;
  return endAt - incident[0].startAt - ms > LINGER_MS ? ` (for ${formatDuration(ms)})` : '';
}

function toldOf(lead: Finding, length: string, cause: Finding | undefined, quote: string | null): Phrase {
  const { summary, summaryMarks, failure } = lead;
  const error = failure ? say`. ${{ text: withoutFullStop(failure.text), marks: failure.marks }}` : '';
  const why = cause ? `: ${lowered(cause.title)}` : '';
  return say`${{ text: withoutFullStop(summary), marks: summaryMarks }}${length}${why}${error}${quote ? `, “${quote}”` : ''}`;
}

export function incidentEntry(incident: Incident): ActivityEntry {
  const [first] = incident;
  const open = incident.filter(({ endAt }) => endAt === null);
  // While it lasts, it tells what its card tells: an outage that has ended must not keep it red.
  const telling = open.length > 0 ? open : incident;
  const ofPlatform = telling.filter(({ finding }) => finding.name === undefined);
  const { finding: worst } = telling.reduce((a, b) => (compareFindings(a.finding, b.finding) <= 0 ? a : b));
  // Of a fault that hit many deployments, one speaks for all.
  const ofWorst = telling.filter(({ finding }) => finding.namespace === worst.namespace && finding.name === worst.name);
  const candidates = ofPlatform.length > 0 ? ofPlatform : ofWorst;
  const findings = candidates.map(({ finding }) => ({ ...finding, cards: [''] }));
  const [card = { lead: first.finding, causes: [], related: [] }] = foldCards(findings);
  const {
    lead,
    causes: [cause],
  } = card;
  const [led = first, caused] = [lead, cause].map((each) => candidates.find(({ finding }) => finding.id === each?.id));
  const endAt = open.length > 0 ? null : endOf(incident);
  const hit = deploymentsHitBy(incident.map(({ finding }) => finding)).sort();
  const { cluster, namespace, name, buildId } = lead;
  const ref = namespace !== undefined && name !== undefined ? { cluster, namespace, name } : null;
  const showsBoth = caused && caused.shownAt > led.shownAt && caused.shownAt < (led.endAt ?? Infinity);
  const told = toldOf(lead, endAt === null ? '' : ownLength(incident, lead, endAt), cause, crashQuoteOf(card));
  const outline = {
    id: shortHash(first.finding.id),
    startAt: first.startAt,
    endAt,
    told: endAt === null && lead.stale ? say`Last known: ${told}` : told,
    path: ref ? pageUrl.subject(ref, buildId) : pageUrl.platform(cluster),
    shownAt: showsBoth ? caused.shownAt : led.shownAt,
  };
  return toEntry(outline, {
    kind: ref ? 'incident' : 'platform',
    state: endAt === null ? 'open' : 'ended',
    cluster,
    ...ref,
    buildId: buildId ?? null,
    owner: lead.owner,
    affects: ref && hit.length === 1 ? [] : hit,
    approximate: first.approximate || incident.some((record) => record.approximate && record.endAt === endAt),
    severity: lead.severity,
    rule: lead.rule,
    cause: cause ? { rule: cause.rule, title: cause.title } : null,
    afterRollout: hit.length === 1 ? first.afterRollout : null,
  });
}
