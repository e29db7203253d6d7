import type { Phase, Upcoming } from '../views';
import { isAboutWork } from '../views/failing-work';
import { type Axis, GATE_WIDTH, position } from './axis';
import type { GateMark, Stretch } from './lanes';

const failedFirst: GateMark['result'][] = ['failed', 'running', 'passed'];

/** A gate runs once per queue. Where marks would cover each other, the worst shows. */
export function visibleGates(gates: GateMark[], axis: Axis): GateMark[] {
  const kept: GateMark[] = [];
  for (const gate of gates.toSorted(
    (a, b) => failedFirst.indexOf(a.result) - failedFirst.indexOf(b.result) || b.at - a.at,
  )) {
    const covered = kept.some(({ at }) => Math.abs(position(axis, at) - position(axis, gate.at)) < GATE_WIDTH);
    if (gate.at >= axis.from && !covered) kept.push(gate);
  }
  return kept;
}

function isOutage({ event }: Stretch): boolean {
  return event.rule === 'NoActivePollers';
}

/** Drawn in red. A cause is as severe as its symptom, so severity alone would not do. */
export function stopsWork(stretch: Stretch): boolean {
  const { event } = stretch;
  const isUndone = event.rule === 'TaskQueueUnserved' || event.rule === 'WorkflowsStranded';
  return event.severity === 'critical' && (isOutage(stretch) || isUndone || isAboutWork(event));
}

/** "backlog stalled" for `BacklogStalled`. */
export function captionOf(stretch: Stretch): string {
  if (isOutage(stretch)) return 'no pollers';
  return (stretch.event.rule ?? '').replace(/[A-Z][a-z]+/g, (word) => ` ${word.toLowerCase()}`).trim();
}

const CAPTION_WIDTH = 140;

export interface Caption {
  stretch: Stretch;
  x: number;
  /** Near the end of the axis a caption ends at `x`, so that it stays inside. */
  endsThere: boolean;
}

/** Captions for as many stretches as have room: outages first, then the newest. */
export function captions(stretches: Stretch[], axis: Axis): Caption[] {
  const kept: Caption[] = [];
  const leftOf = ({ x, endsThere }: Caption): number => (endsThere ? x - CAPTION_WIDTH : x);
  for (const stretch of stretches.toSorted(
    (a, b) =>
      Number(stopsWork(b)) - Number(stopsWork(a)) || Number(isOutage(b)) - Number(isOutage(a)) || b.from - a.from,
  )) {
    const start = position(axis, stretch.from);
    const endsThere = start > axis.width - CAPTION_WIDTH;
    const caption = { stretch, x: endsThere ? position(axis, stretch.to) : start, endsThere };
    if (kept.every((other) => Math.abs(leftOf(other) - leftOf(caption)) >= CAPTION_WIDTH)) kept.push(caption);
  }
  return kept;
}

export interface FutureStep extends Upcoming {
  x: number;
  width: number;
}

const MOST_COLUMNS = 4;
const columnWidth: Partial<Record<Phase, number>> = { ramping: 54, deprecated: 84 };

/** The next few steps, in order and not to scale. Steps that happen together share a column. */
export function futureSteps(upcoming: Upcoming[]): { steps: FutureStep[]; width: number } {
  const columns: Upcoming[][] = [];
  for (const step of upcoming) {
    const column = columns.at(-1);
    const together = column?.some(
      ({ at, phase }) => (at !== null && at === step.at) || (phase === 'current' && step.phase === 'draining'),
    );
    if (together && column?.every(({ buildId }) => buildId !== step.buildId)) column.push(step);
    else columns.push([step]);
  }
  let x = 0;
  const steps = columns.slice(0, MOST_COLUMNS).flatMap((column) => {
    const width = Math.max(...column.map(({ phase }) => columnWidth[phase] ?? 68));
    x += width;
    return column.map((step) => ({ ...step, x: x - width, width }));
  });
  return { steps, width: x };
}
