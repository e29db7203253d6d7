import { existsSync } from 'node:fs';
import { join } from 'node:path';
import next from 'next';
import { getDashboard } from '../monitor/accessor';
import { packageFolder } from '../package-folder';
import { StartupError } from '../startup-error';
import { withPageStatus } from './page-status';
import type { Pages } from './server';

export async function preparePages(hostname: string, port: number): Promise<Pages> {
  const dir = packageFolder;
  if (!existsSync(join(dir, '.next', 'BUILD_ID'))) {
    throw new StartupError(`The pages are not built. Run "npm run build" in ${dir}.`);
  }
  const app = next({ dev: false, dir, hostname, port });
  await app.prepare();
  return { handle: withPageStatus(app.getRequestHandler(), getDashboard()), close: () => app.close() };
}
