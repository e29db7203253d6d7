import { plural } from '@/lib/format/text';
import type { Config } from '../config/config';
import { UsageError } from '../startup-error';
import { copyHistory } from '../store/postgres/copy';
import type { Outcome } from './commands';

export async function copy({ dataDir, databaseUrl }: Config): Promise<Outcome> {
  if (!databaseUrl)
    throw new UsageError('copy-history needs a destination. Give --database-url or ROLLCALL_DATABASE_URL.');
  const copied = Object.entries(await copyHistory(dataDir, databaseUrl));
  const lines = copied.map(([table, rows]) => `  ${table}: ${plural(rows, 'row')}\n`);
  return { output: `Copied the history in ${dataDir} to PostgreSQL.\n${lines.join('')}`, code: 0 };
}
