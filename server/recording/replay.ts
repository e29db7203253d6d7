import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { SECOND } from '@/lib/format/time';
import type { Config } from '../config/config';
import { assemble, type RunningMonitor } from '../monitor/assemble';
import { SUSPENDED_MS, TICK_MS } from '../monitor/monitor';
import { openSqlite } from '../store/sqlite';
import { framesOf, inspect } from './read';
import { RecordedFeed } from './recorded-feed';

/** The demo opens this long before its end, and plays that much in real time. */
const DEMO_LIVE_MS = 30 * SECOND;

/**
 * Plays a recording through the same monitor as a live cluster, into a database in memory.
 * The clock then stays at its last moment: to run on would be to judge without readings.
 */
export async function startReplay(
  path: string,
  demo: boolean,
  config: Pick<Config, 'settings' | 'publicUrl'>,
  log: Logger,
): Promise<RunningMonitor> {
  const { header, frames, startAt, endAt, cutOff } = await inspect(path);
  // By whole seconds, since history tells the times that Kubernetes has cut by their lack of a fraction.
  const shiftMs = demo ? Math.ceil((Date.now() + DEMO_LIVE_MS - endAt) / SECOND) * SECOND : 0;
  if (cutOff) log.warn(`${path} is cut off in mid-line. It plays up to there.`);

  let clock = startAt + shiftMs;
  const feeds = header.clusters.map((cluster) => new RecordedFeed(cluster));
  const { db, close } = await openSqlite(null);
  const settings = { ...config.settings, ...header.settings, retentionMs: Infinity };
  const { monitor, views, dashboard } = assemble({
    feeds,
    db,
    settings,
    log,
    now: () => clock,
    publicUrl: config.publicUrl,
  });
  views.recording = { demo, playing: true, cutOff };
  await monitor.start(() => undefined);

  const stopping = new AbortController();
  const settle = async (): Promise<void> => {
    // With the clusters each time, since the clock may never move again.
    while (await monitor.pass(true));
  };
  async function play(onCaughtUp: () => void): Promise<void> {
    let beatAt = Infinity;
    for await (const frame of framesOf(path, frames, shiftMs)) {
      if (frame.at > clock) await settle();
      if (demo && frame.at > Date.now()) {
        onCaughtUp();
        await delay(frame.at - Date.now(), undefined, { signal: stopping.signal });
      }
      const lastAt = clock;
      clock = frame.at;
      // A cluster gets a line every few seconds for as long as the recorder runs.
      const wasSuspended = clock - Math.max(beatAt, lastAt) > SUSPENDED_MS;
      if (wasSuspended) await monitor.resumeAfterSuspension(lastAt);
      if ('cluster' in frame) beatAt = clock;
      for (const feed of feeds) feed.play(frame);
    }
    views.recording = { demo, playing: false, cutOff };
    await settle();
  }

  // Returns once the past has been played. Only the demo has more to play after that.
  let playing: Promise<void> = Promise.resolve();
  await new Promise<void>((resolve, reject) => {
    playing = play(resolve).then(resolve, (error: unknown) => {
      if (!stopping.signal.aborted) log.error({ err: error }, `Cannot play ${path} to its end`);
      reject(error);
    });
  });
  const heartbeat = setInterval(() => views.postStatus(), TICK_MS);
  return {
    dashboard,
    db,
    async stop() {
      clearInterval(heartbeat);
      stopping.abort();
      await playing;
      await close();
    },
  };
}
