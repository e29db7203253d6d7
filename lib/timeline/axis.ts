import { DAY, HOUR, MINUTE, SECOND } from '../format/time';
import type { Lane, Stretch } from './lanes';

export const ranges = ['fit', '1h', '24h', '30d'] as const;
export type Range = (typeof ranges)[number];

interface Segment {
  from: number;
  to: number;
  x: number;
  width: number;
  /** A quiet stretch, drawn shorter than it was. */
  shortened: boolean;
}

/** Lengths are the fewest pixels that keep it readable; a wider screen stretches them alike. */
export interface Axis {
  from: number;
  to: number;
  width: number;
  segments: Segment[];
  ticks: number[];
  linear: boolean;
}

/** A stretch of time that must be at least this wide. */
interface Need {
  from: number;
  to: number;
  width: number;
}

const QUIET_WIDTH = 54;
const USUAL_WIDTH = 36;
const TICK_GAP = 88;
const labelWidth = { pending: 66, ramping: 46, current: 66, draining: 70, deprecated: 88, pruned: 76 };
export const GATE_WIDTH = 26;

export function position(axis: Axis, at: number): number {
  const segment = axis.segments.find(({ to }) => at <= to);
  if (!segment) return axis.width;
  return segment.x + (segment.width * Math.max(0, at - segment.from)) / (segment.to - segment.from);
}

const linearRanges = {
  '1h': { length: HOUR, step: 10 * MINUTE },
  '24h': { length: DAY, step: 4 * HOUR },
  '30d': { length: 30 * DAY, step: 5 * DAY },
};

export function linearAxis(range: Exclude<Range, 'fit'>, now: number): Axis {
  const { length, step } = linearRanges[range];
  const from = now - length;
  const width = 480;
  const ticks = Array.from({ length: length / step }, (_, index) => (Math.ceil(from / step) + index) * step);
  return {
    from,
    to: now,
    width,
    segments: [{ from, to: now, x: 0, width, shortened: false }],
    ticks: ticks.filter((tick) => now - tick > step * 0.8),
    linear: true,
  };
}

function needsOf({ bars, gates }: Lane): Need[] {
  return bars.flatMap(({ from, to, phase, event }) => {
    const width =
      labelWidth[phase === 'unknown' || (phase === 'ramping' && event.percentage == null) ? 'draining' : phase] +
      (event.approximate ? 10 : 0);
    const gate = gates.findLast(({ at }) => at > from && at <= to);
    return [{ from, to, width }, ...(gate ? [{ from, to: gate.at, width: width + GATE_WIDTH }] : [])];
  });
}

/** Twice the usual gap between steps. The last gap is left out, since it grows with the clock. */
function quietAfter(segments: Segment[]): number {
  const gaps = segments.slice(0, -1).map(({ from, to }) => to - from);
  const sorted = gaps.filter((gap) => gap >= SECOND).sort((a, b) => a - b);
  return Math.min(10 * MINUTE, Math.max(MINUTE, 2 * (sorted[Math.floor((sorted.length - 1) / 2)] ?? 0)));
}

function widen(segments: Segment[], need: Need): void {
  const inside = segments.filter(({ from, to }) => from >= need.from && to <= need.to);
  const width = inside.reduce((sum, segment) => sum + segment.width, 0);
  if (width < need.width) for (const segment of inside) segment.width *= need.width / width;
}

function spacedTicks(segments: Segment[], width: number, drawnWidth: number): number[] {
  const gap = TICK_GAP * Math.min(1, width / drawnWidth);
  let free = 0;
  return segments.flatMap(({ from, x }) => {
    if (x < free || x > width - gap) return [];
    free = x + gap;
    return [from];
  });
}

/** Shortens quiet stretches and widens brief steps until each can be read. The wider it is drawn, the more ticks fit. */
export function fitAxis(lanes: Lane[], others: Stretch[], now: number, drawnWidth = 0): Axis {
  const steps = lanes.flatMap(needsOf);
  const start = Math.min(now - SECOND, ...steps.map(({ from }) => from));
  // Only the latest get room of their own, or a month of flapping would bury the rollout.
  const incidents = [...lanes.flatMap((lane) => lane.outages), ...others]
    .filter(({ to }) => to > start)
    .sort((a, b) => a.from - b.from)
    .slice(-6)
    .map(({ from, to }) => ({ from: Math.max(from, start), to, width: 14 }));
  const needs = [...steps, ...incidents].sort((a, b) => a.to - a.from - (b.to - b.from));
  const moments = [...new Set([now, ...needs.flatMap(({ from, to }) => [from, to])])].filter((at) => at > start);
  const segments = moments
    .sort((a, b) => a - b)
    .map((to, index): Segment => ({ from: moments[index - 1] ?? start, to, x: 0, width: 0, shortened: false }));

  const quiet = quietAfter(segments);
  for (const segment of segments) {
    segment.shortened = segment.to - segment.from > 2 * quiet;
    segment.width = segment.shortened ? QUIET_WIDTH : USUAL_WIDTH * Math.min(1, (segment.to - segment.from) / quiet);
  }
  for (const need of [...needs, { from: start, to: now, width: 200 }]) widen(segments, need);
  let width = 0;
  for (const segment of segments) {
    segment.x = width;
    width += segment.width;
  }
  return { from: start, to: now, width, segments, ticks: spacedTicks(segments, width, drawnWidth), linear: false };
}

/** The inverse of `position`. */
export function timeAt(axis: Axis, x: number): number {
  const segment = axis.segments.find((each) => x <= each.x + each.width);
  if (!segment) return axis.to;
  return Math.round(segment.from + ((segment.to - segment.from) * Math.max(0, x - segment.x)) / segment.width);
}
