import type { Logger } from 'pino';
import type { Config } from '../config/config';
import { dashboardOf, type RunningMonitor } from '../monitor/assemble';
import { settlesWithin } from '../monitor/timeout';
import { ViewCache } from '../monitor/view-cache';
import type { Notify } from '../notify/notifier';
import { type Address, isPassing } from '../store/postgres/address';
import { refusal } from '../store/postgres/migrate';
import { openPool } from '../store/postgres/session';
import { type Context, defaultTiming, type Timing } from './context';
import { type Candidate, LeaderElection } from './leader-election';
import { Mirror } from './mirror';
import { SharedArchive } from './shared-archive';

/** Serves every cluster in the database, and monitors those of `candidates` that no other replica does. */
export async function startReplica(
  candidates: Candidate[],
  address: Address,
  {
    settings,
    publicUrl,
    notify = { webhooks: [], linkBase: '' },
  }: Pick<Config, 'settings' | 'publicUrl'> & { notify?: Notify },
  log: Logger,
  timing: Timing = defaultTiming,
): Promise<RunningMonitor> {
  const views: ViewCache = new ViewCache((ref) => archive.timeline(ref), Date.now);
  const context: Context = { address, views, settings, notify, log, timing };
  const mirror = new Mirror(
    context,
    candidates.map(({ cluster }) => cluster),
  );
  const elections = new Map(
    candidates.map((each) => [each.cluster, new LeaderElection(context, each, mirror.cluster(each.cluster))]),
  );
  mirror.onHello = (cluster) => elections.get(cluster)?.repeatFigures();
  const db = openPool(address, timing.answerMs, () => mirror.problem);
  const archive = new SharedArchive(db, () => Date.now() - settings.retentionMs, {
    find: (cluster) => mirror.find(cluster),
    isNamesake: (cluster) => elections.get(cluster)?.isNamesake ?? false,
  });

  async function stop(): Promise<void> {
    // A database that hangs must not hold up the stop.
    await settlesWithin(Promise.all([...elections.values()].map((election) => election.stop())), timing.answerMs);
    await mirror.stop();
    await db.destroy();
  }

  try {
    const failure = await mirror.start();
    if (failure && !isPassing(failure)) throw refusal(address, failure);
    if (failure) mirror.fail(failure);
    await Promise.all([...elections.values()].map((election) => election.start(failure)));
  } catch (error) {
    await stop();
    throw error;
  }
  return { dashboard: dashboardOf(views, archive, () => views.clusterNames(), publicUrl), db, stop };
}
