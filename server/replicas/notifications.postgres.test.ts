import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { sql } from 'kysely';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { damaged } from '@/lib/testing/damage';
import { silentLog } from '../monitor/testing/rig';
import { Stage } from '../monitor/testing/stage';
import { emptyHistory, openPostgres, skipWithoutStore } from '../monitor/testing/stores';
import { Address } from '../store/postgres/address';
import { startReplica } from './start';

beforeEach(skipWithoutStore);

const timing = { tickMs: 100, answerMs: 60_000, hungMs: 60_000, silentMs: 60_000, graceMs: 60_000 };
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });
const packed = (message) => `0 1 ${deflateSync(JSON.stringify(message)).toString('base64')}`;

test('malformed and unknown notifications stop no replica, and the next change still arrives', async () => {
  const url = await emptyHistory();
  const stage = new Stage();
  const { cluster, world } = stage;
  async function start(name) {
    const candidate = { cluster, identity: ['ca'], newFeed: () => stage.feed(name) };
    const config = { settings: defaultSettings, publicUrl: null };
    const { dashboard, stop } = await startReplica([candidate], new Address(url), config, silentLog, timing);
    onTestFinished(stop);
    await until(() => expect(dashboard.fleet().deployments).toMatchObject([{ health: 'healthy' }]));
    return dashboard;
  }
  const [monitor, follower] = [await start('a'), await start('b')];
  const { db, close } = await openPostgres(url);
  onTestFinished(close);

  const { rows } = await sql`select subject, revision from verdicts`.execute(db);
  const figures = rows.map(({ subject, revision }) => [subject, Number(revision), { view: { assessedAt: ['2026'] } }]);
  const payloads = fc.oneof(
    fc.string(),
    fc.tuple(fc.nat(2), fc.nat(3), fc.base64String()).map((parts) => parts.join(' ')),
    fc.jsonValue().map(packed),
    { arbitrary: damaged({ kind: 'news', cluster, revision: 1, figures }).map(packed), weight: 3 },
  );
  const sample = fc.sample(payloads, { seed: 7, numRuns: 300 });
  await sql`select pg_notify('rollcall_' || md5(current_schema()), part) from unnest(${sample}::text[]) as part`.execute(
    db,
  );

  stage.play(() => world.build('v1').crashLoop());
  await until(async () => {
    expect((await follower.deployment(world.ref)).health).toBe('critical');
    expect(follower.fleet()).toEqual(monitor.fleet());
    expect(follower.status()).toMatchObject({ listing: monitor.status().listing, historyProblem: null });
  });
});
