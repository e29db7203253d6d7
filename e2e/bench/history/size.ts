import { openSqlite } from '@/server/store/sqlite';
import { bytes, sum } from '../figures';
import { progress, type Report } from '../report';
import { contentOf, multiply, pagesOf, type Space, type Table, tables } from './database';
import { type Generated, generate } from './generate';

const FLEET = 500;

/** Leaves the history of `size` deployments in the folder. */
export async function historySize(dataDir: string, size: number, report: Report): Promise<Generated> {
  const { db, close } = await openSqlite(dataDir);
  try {
    const generated = await generate(db);
    await multiply(db, generated.life.subject, size - 1);
    const [content, pages] = [await contentOf(db), await pagesOf(db)];
    const onDisk = (space: Space, table: Table): number => (FLEET * space[table] * pages[table]) / content[table];
    const parts = generated.costs.map(({ what, content: space }) => {
      progress(`${what}: ${tables.map((table) => `${table} ${bytes(onDisk(space, table))}`).join(', ')}`);
      return { what, total: sum(tables.map((table) => onDisk(space, table))) };
    });
    const total = sum(parts.map((part) => part.total));
    report.add({
      what: `History of ${FLEET} deployments over 90 days, extrapolated`,
      figure: `${bytes(total)}: ${parts.map((part) => `${bytes(part.total)} for ${part.what}`).join('; ')}`,
      target: 'at most 2 GB',
      met: total <= 2e9,
    });
    return generated;
  } finally {
    await close();
  }
}
