import type { Kysely } from 'kysely';
import { DAY, HOUR, SECOND } from '@/lib/time';
import { thinSamples } from '@/server/store/retention';
import type { Tables } from '@/server/store/schema';
import { contentOf, type Space, spaceFrom } from './database';
import { Life } from './life';

const DAYS = 90;
const ROLLOUTS = 39;
const OUTAGES = 6;
/** Retention thins the samples that are older. */
const UNTHINNED_DAYS = 1;

export interface Cost {
  what: string;
  /** For the average deployment over the 90 days. */
  content: Space;
}

export interface Generated {
  life: Life;
  costs: Cost[];
  /** A moment of the last outage. */
  outageAt: number;
}

/**
 * Lives all the rollouts and outages of 90 days. What happens every day is lived for some hours at the end, when
 * the deployment remembers the most versions, and scaled by how often the average deployment does it.
 */
export async function generate(db: Kysely<Tables>): Promise<Generated> {
  const startAt = Date.now() - (DAYS - 1) * DAY;
  const life = new Life(db, startAt);
  const { world } = life;
  const costs = new Map<string, Space>();

  async function live(what: string, weight: number, episode: () => void): Promise<void> {
    const before = await contentOf(db);
    episode();
    await life.save();
    const written = await contentOf(db);
    await thinSamples(db, life.subject, world.now);
    const thinned = await contentOf(db);
    const added = spaceFrom((table) => {
      const kept = thinned[table] + ((written[table] - thinned[table]) * UNTHINNED_DAYS) / DAYS;
      // The memory is one row that is written over, so a repeated episode adds it only once.
      return (costs.get(what)?.[table] ?? 0) + (kept - before[table]) * (table === 'deployments' ? 1 : weight);
    });
    costs.set(what, added);
  }

  let outageAt = 0;
  for (let rollout = 0; rollout < ROLLOUTS; rollout++) {
    world.skip(Math.max(HOUR, startAt + (rollout * (DAYS - 3) * DAY) / ROLLOUTS - world.now));
    await live('3 rollouts a week', 1, () => life.rollOut());
    if ((rollout + 1) % Math.floor(ROLLOUTS / OUTAGES) !== 0) continue;
    outageAt = world.now + 300 * SECOND;
    await live('2 outages a month', 1, () => life.sufferOutage());
  }
  await live('a pod added and removed daily', DAYS, () => life.scaleUpAndDown());
  await live('30% autoscaled, 24 more changes a day', 0.3 * 12 * DAYS, () => life.scaleUpAndDown());
  await live('20% always busy', (0.2 * 24 * DAYS) / 4, () => life.stayBusy(4 * HOUR, 5 * SECOND));
  await live('5% over 30 s behind for 2 h a day', 0.05 * 2 * DAYS, () => life.stayBusy(HOUR, 90 * SECOND));
  return { life, outageAt, costs: [...costs].map(([what, content]) => ({ what, content })) };
}
