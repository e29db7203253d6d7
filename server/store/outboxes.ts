import { z } from 'zod';
import { type Outbox, outboxSchema } from '@/lib/notify/outbox';
import type { WebhookView } from '@/lib/views';
import { webhookSchema } from '@/lib/views/webhook';
import type { Db } from './schema';

/** As JSON: `state` is every webhook's outbox, and `shown` what the Platform page says of them, for followers. */
type OutboxTables = { outboxes: { cluster: string; state: string; shown: string } };

function parse<Value>(schema: z.ZodType<Value>, json: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** By webhook. Null when they are damaged. */
export async function readOutboxes(db: Db, cluster: string): Promise<Record<string, Outbox> | null> {
  const row = await db
    .withTables<OutboxTables>()
    .selectFrom('outboxes')
    .select('state')
    .where('cluster', '=', cluster)
    .executeTakeFirst();
  return row ? (parse(z.record(z.string(), outboxSchema), row.state) ?? null) : {};
}

/** By cluster. */
export async function readWebhookViews(db: Db): Promise<Map<string, WebhookView[]>> {
  const rows = await db.withTables<OutboxTables>().selectFrom('outboxes').select(['cluster', 'shown']).execute();
  return new Map(rows.map(({ cluster, shown }) => [cluster, parse(z.array(webhookSchema), shown) ?? []]));
}

export async function writeOutboxes(db: Db, cluster: string, state: string, views: WebhookView[]): Promise<void> {
  const row = { state, shown: JSON.stringify(views) };
  await db
    .withTables<OutboxTables>()
    .insertInto('outboxes')
    .values({ cluster, ...row })
    .onConflict((conflict) => conflict.column('cluster').doUpdateSet(row))
    .execute();
}

export async function deleteOutboxes(db: Db, cluster: string): Promise<void> {
  await db.withTables<OutboxTables>().deleteFrom('outboxes').where('cluster', '=', cluster).execute();
}
