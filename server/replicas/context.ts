import type { Logger } from 'pino';
import { SECOND } from '@/lib/format/time';
import type { Settings } from '@/lib/settings/settings';
import type { ViewCache } from '../monitor/view-cache';
import type { Notify } from '../notify/notifier';
import type { Address } from '../store/postgres/address';
import { migrate } from '../store/postgres/migrate';
import { limitSession } from '../store/postgres/monitors';
import { Session } from '../store/postgres/session';

export interface Timing {
  /** Between tries for a lock, and between looks for what no notification told of. */
  tickMs: number;
  /** For a connection or a reading. */
  answerMs: number;
  /** A session that does nothing for this long is ended, and its lock freed. */
  hungMs: number;
  /** A cluster with no word for this long is unknown. Above `hungMs`, so that a takeover comes first. */
  silentMs: number;
  /** How long a follower leaves it to a monitor to come back, or to write its first verdicts. */
  graceMs: number;
}

export const defaultTiming: Timing = {
  tickMs: SECOND,
  answerMs: 5 * SECOND,
  hungMs: 10 * SECOND,
  silentMs: 15 * SECOND,
  graceMs: 5 * SECOND,
};

/** What the parts of one replica share. */
export interface Context {
  address: Address;
  views: ViewCache;
  settings: Settings;
  notify: Notify;
  log: Logger;
  timing: Timing;
}

/** The schema is checked each time, because a newer release may have changed it while we were away. */
export async function connect({ address, timing }: Context, queryMs: number): Promise<Session> {
  const session = await Session.open(address, timing.answerMs, queryMs);
  try {
    // First, because the limits would end a session that waits for a long migration.
    await migrate(session.db, address);
    await limitSession(session.db, timing.hungMs);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
