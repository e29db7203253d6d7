import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../host/programs';

export interface WorkerBuild {
  script: string;
  workflowBundle: string;
}

// Another lab may be reading the same cache.
function writeAtomically(file: string, content: string): void {
  writeFileSync(`${file}.${process.pid}`, content);
  renameSync(`${file}.${process.pid}`, file);
}

/** Builds once per change of the sources or the SDK, so that a pod starts no compiler. */
export async function buildWorker(): Promise<WorkerBuild> {
  const source = (name: string): string => join(projectRoot, 'e2e/lab/worker', name);
  const inputs = ['main.ts', 'activities.ts', 'workflows.ts', 'build.ts'].map(source);
  const hash = createHash('sha256');
  for (const file of [...inputs, join(projectRoot, 'node_modules/@temporalio/worker/package.json')]) {
    hash.update(readFileSync(file));
  }
  const folder = join(projectRoot, '.lab', 'worker', hash.digest('hex').slice(0, 12));
  const built = { script: join(folder, 'worker.mjs'), workflowBundle: join(folder, 'workflows.js') };
  if (existsSync(built.script)) return built;

  const [{ build }, temporal] = await Promise.all([import('esbuild'), import('@temporalio/worker')]);
  mkdirSync(folder, { recursive: true });
  const logger = new temporal.DefaultLogger('ERROR');
  const { code } = await temporal.bundleWorkflowCode({ workflowsPath: source('workflows.ts'), logger });
  writeAtomically(built.workflowBundle, code);
  const { outputFiles } = await build({
    entryPoints: [source('main.ts')],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
  });
  writeAtomically(built.script, outputFiles.map((file) => file.text).join(''));
  return built;
}
