import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The package finds itself by name, from the bundle and from the source alike. */
export const packageFolder: string = dirname(createRequire(import.meta.url).resolve('worker-rollcall/package.json'));
