import { plural } from '@/lib/text';
import { copyHistory } from '../store/copy';
import type { Outcome } from './commands';
import type { Config } from './config';
import { UsageError } from './usage-error';

export async function copy({ dataDir, databaseUrl }: Config): Promise<Outcome> {
  if (!databaseUrl)
    throw new UsageError('copy-history needs a destination. Give --database-url or ROLLCALL_DATABASE_URL.');
  const copied = Object.entries(await copyHistory(dataDir, databaseUrl));
  const lines = copied.map(([table, rows]) => `  ${table}: ${plural(rows, 'row')}\n`);
  return { output: `Copied the history in ${dataDir} to PostgreSQL.\n${lines.join('')}`, code: 0 };
}
