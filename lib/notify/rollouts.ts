import { HOUR } from '../format/time';
import type { DeploymentView } from '../views';
import { isRollingOut } from '../views/health';
import type { Audience } from './audience';
import type { Outbox } from './outbox';

/** An older step is not news, even if Rollcall was down when it was taken. */
const NEWS_MS = HOUR;

export interface RolloutNews {
  view: DeploymentView;
  buildId: string;
  what: 'started' | 'failed' | 'promoted' | 'rolled-back' | 'withdrawn';
}

type Told = Outbox['rollouts'][string];

export function toTold({ buildId, what }: RolloutNews, toldAt: number): Told {
  return { buildId, toldAt, step: what === 'started' || what === 'failed' ? what : 'ended' };
}

/** When a build entered its phase. A guessed time may be only when we first looked. */
function phaseTime({ versions }: DeploymentView, buildId: string | null): number {
  const version = versions.find((each) => each.buildId === buildId);
  return version?.phaseSince && !version.phaseSinceApproximate ? Date.parse(version.phaseSince) : -Infinity;
}

function newsOf(view: DeploymentView, told: Told | undefined, after: number): Omit<RolloutNews, 'view'> | null {
  const { state, target, current, rolledBack } = view.rollout;
  const open = told && told.step !== 'ended' ? told : null;
  if (isRollingOut(view.rollout) && target && target !== current) {
    const what = state === 'gate-failed' ? 'failed' : 'started';
    if (open?.buildId === target)
      return what === 'failed' && open.step === 'started' ? { buildId: target, what } : null;
    return phaseTime(view, target) > after ? { buildId: target, what } : null;
  }
  if (state !== 'complete' || !current) return null;
  const what = rolledBack ? 'rolled-back' : 'promoted';
  if (open?.buildId === current) return { buildId: current, what };
  if (told?.buildId !== current && phaseTime(view, current) > after) return { buildId: current, what };
  return open && { buildId: current, what: 'withdrawn' };
}

/** What is not told yet, and what must still be remembered of that which is. */
export function followRollouts(
  { rollouts, addedAt }: Outbox,
  { cluster, subscription, sees }: Audience,
  now: number,
): { rollouts: Outbox['rollouts']; untold: RolloutNews[] } {
  if (!subscription.rollouts) return { rollouts: {}, untold: [] };
  const after = Math.max(addedAt, now - NEWS_MS);
  const kept = Object.entries(rollouts).filter(([key, { step, toldAt }]) => {
    const view = cluster.deployments.get(key);
    return view && !view.deletedAt && (step !== 'ended' || now - toldAt < 2 * NEWS_MS);
  });
  const untold: RolloutNews[] = [];
  for (const [key, view] of cluster.deployments) {
    const news = sees(view) && !view.blind && !view.deletedAt && newsOf(view, rollouts[key], after);
    if (news) untold.push({ view, ...news });
  }
  return { rollouts: Object.fromEntries(kept), untold };
}
