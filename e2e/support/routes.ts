import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { projectRoot } from '../lab/host/programs';

/** Something that the demo holds from its first moment. */
const demoValues: Record<string, string> = {
  cluster: 'demo',
  namespace: 'order',
  name: 'order-fulfillment',
  buildId: '2.10.2-8d45',
  id: 'NoActivePollers',
};

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll(sep, '/'));
}

/** An address for every route and file of the build, so that no new one can be forgotten. */
export function everyRoute(): { pages: string[]; others: string[] } {
  const build = join(projectRoot, '.next');
  const manifest: Record<string, string> = JSON.parse(
    readFileSync(join(build, 'app-path-routes-manifest.json'), 'utf8'),
  );
  const ofKind = (kind: string): string[] =>
    Object.entries(manifest)
      .filter(([file]) => file.endsWith(kind))
      .map(([, path]) => path.replace(/\[+(?:\.\.\.)?(\w+)\]+/g, (_, name) => demoValues[name] ?? 'any'));
  return {
    pages: [...ofKind('/page'), '/no-such-page', '/healthz/more', '/auth/other'],
    others: [
      ...ofKind('/route'),
      ...filesIn(join(build, 'static')).map((file) => `/_next/static/${file}`),
      ...filesIn(join(projectRoot, 'public')).map((file) => `/${file}`),
      '/_next/image?url=%2Fpreview.png&w=64&q=75',
      '/metrics',
    ],
  };
}
