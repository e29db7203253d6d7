import { deflateSync, inflateSync } from 'node:zlib';
import type { ClusterAssessment } from '@/lib/assess/cluster';
import type { DeploymentView } from '@/lib/views';
import { inChunks } from '../batches';
import type { Db, SharedTables } from '../schema';

/** What a monitor shows of one deployment, or of its cluster. */
export type Verdict = { view: DeploymentView; listed: boolean } | { assessment: ClusterAssessment };

export interface StoredVerdict {
  subject: string;
  revision: number;
  /** Null once retention has forgotten it. */
  verdict: Verdict | null;
  /** A deployment's, as JSON. */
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

/** A damaged body reads as a verdict of no known shape, which makes only its own subject unknown. */
function decode(body: Buffer): Verdict {
  try {
    return JSON.parse(inflateSync(body).toString());
  } catch {
    return {} as Verdict;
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
  return rows.map(({ body, ...row }) => ({ ...row, verdict: body && decode(body) }));
}
