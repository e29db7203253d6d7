import { setTimeout as delay } from 'node:timers/promises';
import { SECOND } from '@/lib/format/time';
import type { FleetSnapshot } from '@/lib/terminal/snapshot';

/** Watches and readings arrive one by one, so an answer must stand for this long. */
const STEADY_MS = SECOND;

/** Where `check` and `wait` get their verdicts. */
export interface VerdictSource {
  look(): Promise<FleetSnapshot>;
  everyMs: number;
}

interface Judgement<State> {
  state: State;
  /** Null while there is none. */
  answer: string | null;
  deadlineAt: number;
}

/** Judges until the same answer has stood for a moment, or until the deadline. */
export async function settle<State>(
  { look, everyMs }: VerdictSource,
  judge: (snapshot: FleetSnapshot, before: State | null) => Judgement<State>,
): Promise<State> {
  let standing = { answer: null as string | null, sinceAt: 0 };
  let before: State | null = null;
  for (;;) {
    const { state, answer, deadlineAt }: Judgement<State> = judge(await look(), before);
    const now = Date.now();
    if (answer !== standing.answer) standing = { answer, sinceAt: now };
    if (now >= deadlineAt || (answer !== null && now - standing.sinceAt >= STEADY_MS)) return state;
    before = state;
    await delay(everyMs);
  }
}
