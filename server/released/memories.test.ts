import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../monitor/testing/rig';
import { readStoredState } from '../store/reads';
import { openSqlite } from '../store/sqlite';

test.each(['history-1.db', 'dcb8c78/history.db'])('every field of the memories in %s is taken up', async (name) => {
  const folder = scratchFolder();
  copyFileSync(join(import.meta.dirname, name), join(folder, 'history.db'));
  const { db, close } = await openSqlite(folder);
  onTestFinished(close);
  const { memories, clusters } = await readStoredState(db);
  const [cluster] = await db.selectFrom('clusters').selectAll().execute();
  const deployments = await db.selectFrom('deployments').selectAll().execute();
  expect(memories).toMatchObject(deployments.map(({ memory }) => ({ memory: JSON.parse(memory), isDamaged: false })));
  expect(clusters.get('prod')).toMatchObject({ findings: JSON.parse(cluster.findings), isDamaged: false });
});
