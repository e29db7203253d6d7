import { byImpact } from '../fleet/rank';
import { refKey } from '../observation/ref';
import { compareSeverity } from '../views/health';
import type { Audience } from './audience';
import { enqueue } from './delivery';
import { endMessage, type Occasion, openingMessage, rolloutMessage } from './messages';
import type { Message, Outbox } from './outbox';
import { isGathered, MOST_SINGLY, type Pace, type Sightings, sight } from './pace';
import { dueEnds, dueOpenings, followProblems, joinedBy, toProblem } from './problems';
import { followRollouts, type RolloutNews, toTold } from './rollouts';

export interface WebhookState {
  outbox: Outbox;
  /** These two are not stored: after a restart, the short wait begins again. */
  cards: Sightings;
  rollouts: Sightings;
}

export interface Planning extends Occasion {
  audience: Audience;
  pace: Pace;
  /** When this process began to plan. */
  startedAt: number;
}

function planProblems(state: WebhookState, planning: Planning): WebhookState {
  const { audience, pace, startedAt, now } = planning;
  const followed = followProblems(state.outbox.problems, audience, pace, now);
  const faultOf = joinedBy(followed.problems, now);
  const latecomers = followed.untold.flatMap((card) => {
    const fault = faultOf(card);
    return fault ? [toProblem(card, fault.opening, fault.toldAt)] : [];
  });

  const waiting = new Set(state.outbox.queue.map(({ id }) => id));
  const canEnd =
    now - startedAt >= pace.warmUpMs ? followed.problems.filter(({ opening }) => !waiting.has(opening)) : [];
  const ends = dueEnds(canEnd, pace, now);
  const ended = new Set(ends.flat());
  const messages: Message[] = ends.flatMap((batch) => {
    const [first, ...rest] = batch.filter(({ unheard }) => !unheard);
    const lasting = canEnd.filter((each) => each.opening === first?.opening && !ended.has(each));
    return first ? [endMessage([first, ...rest], lasting, audience, planning)] : [];
  });
  const problems = [...followed.problems.filter((problem) => !ended.has(problem)), ...latecomers];

  const untold = byImpact(followed.untold.filter((card) => !faultOf(card)));
  const { batches, sightings } = dueOpenings(untold, state.cards, pace, now);
  for (const [first, ...rest] of batches) {
    if (!first) continue;
    const message = openingMessage([first, ...rest], audience, planning);
    messages.push(message);
    for (const card of [first, ...rest]) problems.push(toProblem(card, message.id, now));
  }
  return { ...state, cards: sightings, outbox: enqueue({ ...state.outbox, problems }, messages) };
}

function planRollouts(state: WebhookState, planning: Planning): WebhookState {
  const { audience, pace, now } = planning;
  const { rollouts, untold } = followRollouts(state.outbox, audience, now);
  const keys = untold.map(({ view }) => refKey(view));
  const sightings = sight(state.rollouts, keys, pace, now);
  const ages = keys.map((key) => now - (sightings.get(key)?.firstAt ?? now));
  if (untold.length === 0 || !isGathered(ages, pace)) {
    return { ...state, rollouts: sightings, outbox: { ...state.outbox, rollouts } };
  }
  const isToldAsProblem = ({ what, view }: RolloutNews): boolean =>
    what === 'failed' &&
    view.findings.some(
      ({ rule, severity }) => rule === 'GateFailed' && compareSeverity(severity, audience.subscription.severity) <= 0,
    );
  const news = untold.filter((each) => !isToldAsProblem(each));
  const batches = news.length > MOST_SINGLY ? [news] : news.map((each) => [each]);
  const messages = batches.flatMap(([first, ...rest]) =>
    first ? [rolloutMessage([first, ...rest], audience, planning)] : [],
  );
  const told = Object.fromEntries(untold.map((each) => [refKey(each.view), toTold(each, now)]));
  const outbox = enqueue({ ...state.outbox, rollouts: { ...rollouts, ...told } }, messages);
  return { ...state, rollouts: new Map(), outbox };
}

/** Queues what one webhook should be told now. Pure: call it again and again with its own last result. */
export function plan(state: WebhookState, planning: Planning): WebhookState {
  return planProblems(planRollouts(state, planning), planning);
}
