import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import next from 'next';
import { StartupError } from '../startup-error';
import type { Pages } from './server';

export async function preparePages(hostname: string, port: number): Promise<Pages> {
  // The package finds itself by name, from the bundle and from the source alike.
  const dir = dirname(createRequire(import.meta.url).resolve('worker-rollcall/package.json'));
  if (!existsSync(join(dir, '.next', 'BUILD_ID'))) {
    throw new StartupError(`The pages are not built. Run "npm run build" in ${dir}.`);
  }
  const app = next({ dev: false, dir, hostname, port });
  await app.prepare();
  return { handle: app.getRequestHandler(), close: () => app.close() };
}
