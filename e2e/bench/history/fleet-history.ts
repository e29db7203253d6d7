import { cpSync } from 'node:fs';
import { deflateSync, inflateSync } from 'node:zlib';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { bothTypes } from '@/lib/testing/objects';
import type { Db } from '@/server/store/schema';
import { openSqlite } from '@/server/store/sqlite';
import { copyHistory, deleteHistory } from './database';
import { generate } from './generate';

/** Like a member of the fleet, it has one queue that is named after it. */
const model = { cluster: 'lab', namespace: 'shop', name: 'orders' };

async function withDb(dataDir: string, use: (db: Db) => Promise<unknown>): Promise<void> {
  const { db, close } = await openSqlite(dataDir);
  await use(db).finally(close);
}

/** Pruned versions lie packed inside the memory. */
function renamed(memory: string, { namespace, name }: DeploymentRef): string {
  const rename = (text: string): string =>
    text.replace(/\b(shop|orders)\b/g, (word) => (word === model.name ? name : namespace));
  return JSON.stringify(JSON.parse(rename(memory)), (key, value) =>
    key === 'packed' && typeof value === 'string'
      ? deflateSync(rename(inflateSync(Buffer.from(value, 'base64')).toString())).toString('base64')
      : value,
  );
}

/** Lives the 90 days once, in `modelDir`. */
export function generateModel(modelDir: string): Promise<void> {
  return withDb(modelDir, (db) => generate(db, { ref: model, queues: bothTypes(model.name) }));
}

/** Leaves the model's 90 days in `dataDir`, as the history of each of `refs`. */
export function giveHistory(modelDir: string, dataDir: string, refs: DeploymentRef[]): Promise<void> {
  cpSync(modelDir, dataDir, { recursive: true });
  return withDb(dataDir, async (db) => {
    const { memory } = await db.selectFrom('deployments').select('memory').executeTakeFirstOrThrow();
    await copyHistory(db, model, refs);
    for (const ref of refs) {
      await db
        .updateTable('deployments')
        .set({ memory: renamed(memory, ref) })
        .where('deployment', '=', refKey(ref))
        .execute();
    }
    await deleteHistory(db, model);
  });
}
