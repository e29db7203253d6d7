import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config';
import { urlHost } from '../ip';
import { packageFolder } from '../package-folder';
import { UsageError } from '../startup-error';

/** Where Rollcall answers, and to whom. */
export interface Site extends Pick<Config, 'host' | 'port' | 'publicUrl' | 'auth'> {
  /** Empty at the root. Otherwise it has a leading slash and no closing one. */
  basePath: string;
}

function place(path: string): string {
  return path ? `under ${path}` : 'at the root';
}

export function builtBasePath(folder: string): string {
  const manifest = join(folder, '.next', 'routes-manifest.json');
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).basePath : '';
}

/** For links that no request asked for. Only a path when we know no address that a reader could open. */
export function linkBaseOf({ publicUrl, host, port }: Pick<Site, 'publicUrl' | 'host' | 'port'>): string {
  if (publicUrl) return publicUrl;
  const basePath = builtBasePath(packageFolder);
  if (port === 0 || host === '0.0.0.0' || host === '::') return basePath;
  return `http://${urlHost(host)}:${port}${basePath}`;
}

/** Next fixes the base path when it builds, so a setting that expects another one is refused. */
export function readSite(
  config: Omit<Site, 'basePath'>,
  folder: string,
  variable: string | undefined,
  warn: (message: string) => void,
): Site {
  const { host, port, publicUrl, auth } = config;
  const expected = {
    '--public-url': publicUrl && new URL(publicUrl).pathname,
    ROLLCALL_BASE_PATH: variable?.trim(),
  };
  const basePath = builtBasePath(folder);
  for (const [origin, text] of Object.entries(expected)) {
    const path = text?.replace(/^\/*/, '/').replace(/\/+$/, '') ?? '';
    if (!text || path === basePath) continue;
    const mismatch =
      `${origin} puts Rollcall ${place(path)}, but its pages were built to be served ${place(basePath)}. ` +
      `Change ${origin}, or build again with ROLLCALL_BASE_PATH=${path || '/'}.`;
    // A proxy can strip the path from the links that we hand out, but a sign-in's cookie and callback need it.
    if (origin === '--public-url' && !basePath && auth.mode !== 'oidc') warn(mismatch);
    else throw new UsageError(mismatch);
  }
  return { host, port, publicUrl, auth, basePath };
}

/** Null for an address outside the base path. */
export function withoutBasePath(url: string, basePath: string): string | null {
  if (!url.startsWith(basePath)) return null;
  const rest = url.slice(basePath.length);
  if (rest === '' || rest.startsWith('?')) return `/${rest}`;
  return rest.startsWith('/') ? rest : null;
}

/** Next's own form of the first page has no closing slash. */
export function withBasePath(url: string, basePath: string): string {
  return basePath ? basePath + url.replace(/^\/(?=\?|$)/, '') : url;
}
