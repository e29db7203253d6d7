import { sql } from 'kysely';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { openSqlite } from '../store/sqlite';
import { startMonitor } from './start';
import { Stage } from './testing/stage';

test.each([
  ['deployments', '{"findings":null}'],
  ['deployments', 'null'],
  ['deployments', '{"versions":[{}],"pods":7}'],
  ['clusters', '{"findings":null}'],
  ['clusters', '[null]'],
])('a row of %s that holds %s is named in the log, and stops nothing', async (table, json) => {
  const { db, close } = await openSqlite(null);
  onTestFinished(close);
  const stage = new Stage('prod', ['orders', 'invoices']);
  const errors = [];
  async function run() {
    const log = pino({ level: 'error' }, { write: (line) => errors.push(JSON.parse(line).msg) });
    const config = { settings: defaultSettings, publicUrl: null };
    const { dashboard, stop } = await startMonitor([stage.feed('a')], db, config, log);
    const healths = () => dashboard.fleet().deployments.map(({ health }) => health);
    await vi
      .waitFor(() => expect(healths()).toEqual(['healthy', 'healthy']), { timeout: 40_000, interval: 5 })
      .finally(stop);
  }
  await run();
  await (table === 'clusters'
    ? sql`update clusters set findings = ${json}`
    : sql`update deployments set memory = ${json} where deployment = 'prod/shop/orders'`
  ).execute(db);
  await run();
  await run();
  expect(errors).toEqual([
    expect.stringMatching(table === 'clusters' ? /of prod are damaged/ : /of prod\/shop\/orders is damaged/),
  ]);
});
