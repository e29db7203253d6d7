import { join } from 'node:path';
import { ensureLabPrograms } from './lab-programs.js';
import { fail, returnToCallersFolder, root } from './project.js';

await import('./build.js');
const advice = await ensureLabPrograms();
if (advice) fail(advice);

const { register } = await import('tsx/esm/api');
register({ tsconfig: join(root, 'tsconfig.json') });
returnToCallersFolder();
// In this process, so that signals reach the lab and it can stop its servers.
await import(new URL('../e2e/lab/main.ts', import.meta.url).href);
