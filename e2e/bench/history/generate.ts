import { DAY, HOUR, SECOND } from '@/lib/format/time';
import { PACK_ENTRIES, pack } from '@/server/store/packing';
import { thinSamples } from '@/server/store/retention';
import type { Db } from '@/server/store/schema';
import { contentOf, type Space, spaceFrom } from './database';
import { Life, type Shape } from './life';

const DAYS = 90;
const ROLLOUTS = 39;
const OUTAGES = 6;
/** Retention thins the samples that are older. */
const UNTHINNED_DAYS = 1;
/** And packs what is older than this, at worst. */
const UNPACKED_DAYS = 2;
/** Enough to fill packs: the first entry of each costs many times what the others do. */
const SCALINGS = 12;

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
  /** When each rollout began, and whether an outage followed it that day. */
  days: { at: number; hasOutage: boolean }[];
}

/** An episode that is scaled must pay for packs of its own, and not ride in the room left by the one before. */
async function closePacks(db: Db): Promise<void> {
  for (const table of ['moments', 'samples'] as const) {
    await db.updateTable(table).set({ packed: PACK_ENTRIES }).where('packed', '>', 0).execute();
  }
}

/**
 * Lives all the rollouts and outages of 90 days. What happens every day is lived for some hours at the end, when
 * the deployment remembers the most versions, and scaled by how often the average deployment does it.
 */
export async function generate(db: Db, shape?: Shape): Promise<Generated> {
  const startAt = Date.now() - (DAYS - 1) * DAY;
  const life = new Life(db, startAt, shape);
  const { world } = life;
  const costs = new Map<string, Space>();

  async function live(what: string, weight: number, episode: () => void): Promise<void> {
    if (weight !== 1) await closePacks(db);
    const before = await contentOf(db);
    episode();
    await life.save();
    const written = await contentOf(db);
    await thinSamples(db, life.subject, world.now);
    const thinned = await contentOf(db);
    await pack(db, life.subject, world.now + 1);
    const packed = await contentOf(db);
    const added = spaceFrom((table) => {
      const unthinned = (written[table] - thinned[table]) * UNTHINNED_DAYS;
      const unpacked = (thinned[table] - packed[table]) * UNPACKED_DAYS;
      const kept = packed[table] + (unthinned + unpacked) / DAYS;
      // The memory is one row that is written over, so a repeated episode adds it only once.
      return (costs.get(what)?.[table] ?? 0) + (kept - before[table]) * (table === 'deployments' ? 1 : weight);
    });
    costs.set(what, added);
  }

  let outageAt = 0;
  const days: Generated['days'] = [];
  for (let rollout = 0; rollout < ROLLOUTS; rollout++) {
    world.skip(Math.max(HOUR, startAt + (rollout * (DAYS - 3) * DAY) / ROLLOUTS - world.now));
    const hasOutage = (rollout + 1) % Math.floor(ROLLOUTS / OUTAGES) === 0;
    days.push({ at: world.now, hasOutage });
    await live('3 rollouts a week', 1, () => life.rollOut());
    if (!hasOutage) continue;
    outageAt = world.now + 300 * SECOND;
    await live('2 outages a month', 1, () => life.sufferOutage());
  }
  const scale = (): void => {
    for (let done = 0; done < SCALINGS; done++) life.scaleUpAndDown();
  };
  await live('a pod added and removed daily', DAYS / SCALINGS, scale);
  await live('30% autoscaled, 24 more changes a day', (0.3 * 12 * DAYS) / SCALINGS, scale);
  await live('20% always busy', (0.2 * 24 * DAYS) / 4, () => life.stayBusy(4 * HOUR, 5 * SECOND));
  await live('5% over 30 s behind for 2 h a day', 0.05 * 2 * DAYS, () => life.stayBusy(HOUR, 90 * SECOND));
  return { life, outageAt, days, costs: [...costs].map(([what, content]) => ({ what, content })) };
}
