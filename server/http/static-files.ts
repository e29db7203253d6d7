import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { pathOf } from './path';
import type { Pages } from './server';

const types: Record<string, string> = {
  '.js': 'application/javascript; charset=UTF-8',
  '.css': 'text/css; charset=UTF-8',
};

/**
 * Answers for the scripts and styles in `folder` from memory. Next would compress them again for each new viewer,
 * just when that viewer waits for the first paint.
 */
export function withStaticFiles(folder: string, handle: Pages['handle']): Pages['handle'] {
  const names = new Map(readdirSync(folder).map((name) => [`/_next/static/chunks/${name}`, name]));
  const bodies = new Map<string, Buffer>();
  return async (request, response) => {
    const name = names.get(pathOf(request)) ?? '';
    const type = types[extname(name)];
    const takesGzip = /\bgzip\s*(,|$)/.test(request.headers['accept-encoding'] ?? '');
    if (!type || !takesGzip || request.method !== 'GET') return handle(request, response);
    const body = bodies.get(name) ?? (await promisify(gzip)(await readFile(join(folder, name))));
    bodies.set(name, body);
    response.writeHead(200, {
      'Content-Type': type,
      'Content-Length': body.length,
      'Content-Encoding': 'gzip',
      Vary: 'Accept-Encoding',
      // A file's name holds the hash of its content.
      'Cache-Control': 'public, max-age=31536000, immutable',
    });
    response.end(body);
  };
}
