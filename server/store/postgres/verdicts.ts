import { isDeepStrictEqual } from 'node:util';
import { deflateSync, inflateSync } from 'node:zlib';
import { inChunks } from '../batches';
import { type Verdict, verdictSchema } from '../parse';
import type { Db, SharedTables } from '../schema';

export interface StoredVerdict {
  subject: string;
  revision: number;
  /** Null once retention has forgotten it. */
  verdict: Verdict | 'damaged' | null;
  /** As its monitor wrote it, where that is of another release. The changes that it sends apply to this. */
  written?: unknown;
  /** A deployment's, as JSON: it is needed only for its shelf, and if the monitor goes silent. */
  memory: string | null;
}

export async function writeVerdicts(
  db: Db,
  cluster: string,
  revision: number,
  verdicts: [subject: string, verdict: Verdict | null][],
): Promise<void> {
  for (const chunk of inChunks(verdicts)) {
    const rows = chunk.map(([subject, verdict]) => ({
      subject,
      cluster,
      revision,
      body: verdict && deflateSync(JSON.stringify(verdict)),
    }));
    await db
      .withTables<SharedTables>()
      .insertInto('verdicts')
      .values(rows)
      .onConflict((conflict) =>
        conflict.column('subject').doUpdateSet(({ ref }) => ({ revision, body: ref('excluded.body') })),
      )
      .execute();
  }
}

function decode(body: Buffer): Pick<StoredVerdict, 'verdict' | 'written'> {
  try {
    const written: unknown = JSON.parse(inflateSync(body).toString());
    const verdict = verdictSchema.parse(written);
    return isDeepStrictEqual(written, verdict) ? { verdict } : { verdict, written };
  } catch {
    return { verdict: 'damaged' };
  }
}

export async function readVerdicts(db: Db, cluster: string, after: number): Promise<StoredVerdict[]> {
  const rows = await db
    .withTables<SharedTables>()
    .selectFrom('verdicts')
    .leftJoin('deployments', 'deployment', 'subject')
    .select(['subject', 'revision', 'body', 'memory'])
    .where('cluster', '=', cluster)
    .where('revision', '>', after)
    .execute();
  return rows.map(({ body, ...row }) => ({ ...row, ...(body ? decode(body) : { verdict: null }) }));
}
