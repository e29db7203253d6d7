import type { Db } from './schema';

/** A session that was ended before its time, and when it would have expired. */
export interface SignOut {
  id: string;
  until: number;
}

type SignOutTables = { sign_outs: SignOut };

/** All of them, or the one with this ID. */
export function readSignOuts(db: Db, id?: string): Promise<SignOut[]> {
  const all = db.withTables<SignOutTables>().selectFrom('sign_outs').selectAll().where('until', '>', Date.now());
  return (id === undefined ? all : all.where('id', '=', id)).execute();
}

/** It also deletes those that have expired, since nothing else makes the table grow. */
export async function writeSignOut(db: Db, { id, until }: SignOut): Promise<void> {
  const tables = db.withTables<SignOutTables>();
  await tables.deleteFrom('sign_outs').where('until', '<=', Date.now()).execute();
  await tables
    .insertInto('sign_outs')
    .values({ id, until })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
