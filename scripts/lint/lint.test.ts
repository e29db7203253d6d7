import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../project.js';

const refused = {
  'lib/scene/upwards.ts': "export { a } from '../rules';",
  'lib/scene/type.ts': "export type { A } from '../findings/rule';",
  'lib/scene/alias.ts': "export { a } from '@/lib/assess';",
  'lib/findings/same-line.ts': "export { a } from '../platform/view';",
  'lib/unlisted/a.ts': "export { a } from '../format/text';",
  'lib/rules/now.ts': 'export const now = Date.now();',
  'lib/rules/date.ts': 'export const now = new Date();',
  'lib/rules/performance.ts': 'export const now = performance.now();',
  'server/config/lazy.ts': "export const cli = await import('../cli/main');",
  'server/kubernetes/tunnel/nested.ts': "export { a } from '../../temporal/source';",
  'server/kubernetes/parse/parent.ts': "export { a } from '../api';",
  'server/store/child.ts': "export { a } from './postgres/session';",
  'components/timeline/page.ts': "export { a } from '@/components/version/marks';",
};
const allowed = {
  'lib/rules/downwards.ts': "export { a } from '../scene/scene';",
  'lib/rules/given-time.ts': 'export const date = new Date(0);',
  'server/kubernetes/tunnel/parent.ts': "export { a } from '../api';",
  'components/version/part.ts': "export { a } from '@/components/timeline/chart';",
};

// A pattern that no longer matches would pass in silence.
test('the linter keeps the layers in order, and the clock out of lib/', () => {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-lint-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const path of ['biome.json', '.gitignore', 'scripts/lint']) {
    cpSync(join(root, path), join(folder, path), { recursive: true });
  }
  const files = { ...refused, ...allowed };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const biome = join(root, 'node_modules', '@biomejs', 'biome', 'bin', 'biome');
  const args = [biome, 'lint', '--reporter=github', ...Object.keys(files)];
  const { stdout } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
  expect(Object.keys(files).filter((path) => stdout.includes(`${path},`))).toEqual(Object.keys(refused));
});
