import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { authPaths } from '@/lib/links/urls';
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

const build = join(projectRoot, '.next');

/** What Next made of `app/`, as patterns such as `/rules/[id]`. */
export function appRoutes(kind: '/page' | '/route'): string[] {
  const manifest: Record<string, string> = JSON.parse(
    readFileSync(join(build, 'app-path-routes-manifest.json'), 'utf8'),
  );
  return Object.entries(manifest).flatMap(([file, path]) => (file.endsWith(kind) ? [path] : []));
}

export function fillRoute(pattern: string, valueFor: (parameter: string) => string): string {
  return pattern.replace(/\[+(?:\.\.\.)?(\w+)\]+/g, (_, name) => valueFor(name));
}

/** The server has no table of its own routes, so this is every path that is spelled in a file that handles requests. */
export function serverRoutes(): string[] {
  const folder = join(projectRoot, 'server');
  const paths = filesIn(folder)
    .filter((file) => /(?<!\.test)\.ts$/.test(file) && !file.includes('testing/'))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .filter((source) => /from '(node:http|.*\/http\/\w+)'/.test(source) && /\bresponse\b/.test(source))
    .flatMap((source) => source.match(/(?<=['`])\/[a-z][\w./-]*(?=['`])/g) ?? []);
  return [...new Set([...paths, ...Object.values(authPaths)])];
}

/** An address for every route and file of the build, so that no new one can be forgotten. */
export function everyRoute(): { pages: string[]; others: string[] } {
  const ofKind = (kind: '/page' | '/route'): string[] =>
    appRoutes(kind).map((pattern) => fillRoute(pattern, (name) => demoValues[name] ?? 'any'));
  return {
    pages: [...ofKind('/page'), '/no-such-page', '/healthz/more', '/auth/other'],
    others: [
      ...ofKind('/route'),
      ...filesIn(join(build, 'static')).map((file) => `/_next/static/${file}`),
      ...filesIn(join(projectRoot, 'public')).map((file) => `/${file}`),
      '/_next/image?url=%2Fpreview.png&w=64&q=75',
      '/api/v1/stream',
      '/metrics',
    ],
  };
}
