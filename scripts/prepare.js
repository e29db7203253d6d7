import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureCommand, ensurePages } from './outputs.js';
import { fail, root } from './project.js';

// npm runs this after an install in a clone, before `npm pack`, and twice for a git URL.
if (existsSync(join(root, 'node_modules', 'esbuild'))) {
  await ensureCommand();
  await ensurePages({ keepsPath: true });
} else if (!['dist/rollcall.js', '.next/BUILD_ID'].every((output) => existsSync(join(root, output)))) {
  fail(
    'The build needs the development dependencies, which npm left out. In a clone, run "npm ci --include=dev". ' +
      'For a global install, run "npm pack" there and install the file that it writes.',
  );
}
