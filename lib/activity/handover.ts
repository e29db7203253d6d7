import { NO_OWNER } from '../fleet/filter';
import { clip, sentence } from '../format/text';
import { type Clipping, escapeHtml, RECORDING_NOTE } from '../share/incident-summary';
import { inert } from '../share/inert';
import type { Activity, ActivityEntry } from '../views';
import { gapsOf } from './gaps';
import { weightOf } from './lanes';
import { costsOf, lasted, rolloutMark, stateLabels, subjectOf, totalsText } from './words';

/** In characters. Chat tools refuse or fold a much longer message. */
export const HANDOVER_LENGTH = 8000;
/** Kept for the headings and the counts of what is left out. */
const HEADINGS_LENGTH = 300;
/** Of each section, before any gets more. */
const FIRST_FEW = 2;

export interface HandoverContext {
  /** What the paths of entries are relative to. */
  origin: string;
  /** Of the page, fixed to the same stretch. */
  url: string;
  /** Until when whatever is still open has lasted, which may be after the stretch. */
  now: string;
  owner?: string;
  namespace?: string;
  namesCluster: boolean;
  isRecording: boolean;
}

interface Line {
  text: string;
  url?: string;
  isHeading?: boolean;
}

function minuteOf(at: string): string {
  return `${at.slice(0, 10)} ${at.slice(11, 16)}`;
}

function plain({ text, url }: Line): string {
  return url ? `${text} ${url}` : text;
}

function rich({ text, url, isHeading }: Line): string {
  if (isHeading) return `<b>${escapeHtml(text)}</b>`;
  return escapeHtml(text) + (url ? ` <a href="${escapeHtml(url)}">Open</a>` : '');
}

function sectionsOf(activity: Activity, context: HandoverContext): { title: string; count: number; lines: Line[] }[] {
  const { entries, totals, to } = activity;
  const timeOf = (at: string): string => (at.slice(0, 10) === to.slice(0, 10) ? at.slice(11, 16) : minuteOf(at));
  const lineOf = (entry: ActivityEntry): Line => {
    const facts = [entry.owner, entry.severity ?? stateLabels[entry.state].toLowerCase(), lasted(entry, context.now)];
    const told = [clip(entry.summary, 240), ...costsOf(entry), rolloutMark(entry) ?? []].flat().map(sentence);
    const subject = `${subjectOf(entry, context.namesCluster)} (${facts.filter(Boolean).join(', ')})`;
    return {
      text: `• ${timeOf(entry.startedAt)} ${inert(`${subject}: ${told.join(' ')}`, 600)}`,
      url: new URL(entry.url, context.origin).href,
    };
  };
  const worstFirst = entries.toSorted((a, b) => weightOf(b) - weightOf(a));
  const linesOf = (isWanted: (entry: ActivityEntry) => boolean): Line[] => worstFirst.filter(isWanted).map(lineOf);
  const gaps = gapsOf(activity).map((gap) => ({
    text: `• ${timeOf(gap.startedAt)} ${inert(`${gap.subject} (${lasted(gap, context.now)}): ${sentence(gap.reason)}`, 300)}`,
  }));
  return [
    { title: 'Still open', count: totals.open, lines: linesOf(({ state }) => state === 'open') },
    { title: 'Still rolling out', count: totals.underWay, lines: linesOf(({ state }) => state === 'under-way') },
    { title: 'Broke and ended', count: totals.ended, lines: linesOf(({ state }) => state === 'ended') },
    {
      title: 'Rollouts',
      count: totals.rollouts - totals.underWay,
      lines: linesOf(({ kind, state }) => kind === 'rollout' && state !== 'under-way'),
    },
    { title: 'Platform changes', count: totals.platformChanges, lines: linesOf(({ state }) => state === 'changed') },
    { title: 'Not watched', count: gaps.length, lines: gaps },
  ];
}

/** A stretch's activity for a chat, from all of its entries. What does not fit is counted, the mildest first. */
export function handover(activity: Activity, context: HandoverContext): Clipping {
  const { from, to, totals, incomplete } = activity;
  const { owner, namespace, isRecording, url } = context;
  const scope = [owner && (owner === NO_OWNER ? 'no owner' : `owner ${owner}`), namespace && `namespace ${namespace}`]
    .filter(Boolean)
    .join(', ');
  const opening: Line[] = [
    { text: `Handover${scope && ` for ${inert(scope, 200)}`}: ${totalsText(totals)}`, isHeading: true },
    { text: `From ${minuteOf(from)} to ${minuteOf(to)}. Times are UTC.`, url },
    ...(isRecording ? [{ text: RECORDING_NOTE }] : []),
    ...(incomplete ? [{ text: `Recent entries may be missing. ${inert(incomplete, 200)}` }] : []),
    ...(totals.open === 0 ? [{ text: 'No open incident is on record.' }] : []),
  ];
  const sections = sectionsOf(activity, context).filter(({ count }) => count > 0);

  let room = HANDOVER_LENGTH - HEADINGS_LENGTH - opening.map(plain).join('\n').length;
  const kept = new Set<Line>();
  for (const most of [FIRST_FEW, undefined]) {
    for (const line of sections.flatMap(({ lines }) => lines.slice(0, most))) {
      if (kept.has(line)) continue;
      room -= plain(line).length + 1;
      if (room >= 0) kept.add(line);
    }
  }
  const body = sections.flatMap(({ title, count, lines }): Line[] => {
    const shown = lines.filter((line) => kept.has(line));
    const rest = count > shown.length ? [{ text: `• and ${count - shown.length} more` }] : [];
    return [{ text: '' }, { text: `${title} (${count})`, isHeading: true }, ...shown, ...rest];
  });
  const lines = [...opening, ...body];
  return { text: lines.map(plain).join('\n'), html: lines.map(rich).join('<br>') };
}
