import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import next from 'next';
import { packageFolder } from '../package-folder';
import { StartupError } from '../startup-error';
import { withPageStatus } from './page-status';
import type { Pages } from './server';
import { type Site, withBasePath } from './site';
import { withStaticFiles } from './static-files';

export async function preparePages({ host, basePath }: Site, port: number): Promise<Pages> {
  const dir = packageFolder;
  if (!existsSync(join(dir, '.next', 'BUILD_ID'))) {
    throw new StartupError(`The pages are not built. Run "npm run build" in ${dir}.`);
  }
  // Next would load its compiler to read next.config.ts again, and ignores the `conf` option. So it gets the
  // configuration that it was built with, the way its own standalone server does.
  const built: { config: unknown } = JSON.parse(readFileSync(join(dir, '.next', 'required-server-files.json'), 'utf8'));
  process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify(built.config);
  // It listens for WebSocket upgrades on `httpServer`. On ours, those requests would go around the sign-in.
  const app = next({ dev: false, dir, hostname: host, port, httpServer: createServer() });
  await app.prepare();
  const handler = app.getRequestHandler();
  const render: Pages['handle'] = (request, response) => {
    // A build ID may end in `.rsc`, which Next would take as a request for React's payload.
    request.url = withBasePath(request.url ?? '/', basePath).replace(/^([^?]*)\.rsc(?=$|\?)/, '$1%2Ersc');
    return handler(request, response);
  };
  return {
    handle: withStaticFiles(join(dir, '.next', 'static', 'chunks'), withPageStatus(render)),
    close: () => app.close(),
  };
}
