import { join } from 'node:path';
import { Sandbox } from '../../lab/host/sandbox';
import type { Options } from '../options';
import type { Report } from '../report';
import { frozenPage } from './pages';
import { historySize } from './size';

export async function runOnHistory(options: Options, report: Report): Promise<void> {
  const sandbox = new Sandbox();
  try {
    const dataDir = join(sandbox.dir, 'data');
    const generated = await historySize(dataDir, options.size, report);
    await frozenPage(sandbox, dataDir, generated, options, report);
  } finally {
    await sandbox.close();
  }
}
