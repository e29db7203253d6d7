import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { fastTimings } from '../lab/dashboard';
import { projectRoot } from '../lab/host/programs';
import { freePort, Sandbox } from '../lab/host/sandbox';
import { pagePath } from '../support/api';
import { test } from '../support/lab-test';
import { badge } from '../support/locators';

let sandbox: Sandbox;
let scratch: string;

async function run(cwd: string, program: string, ...args: string[]): Promise<void> {
  // `npm run` describes this checkout in variables, which a user's shell would not have.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
  await sandbox.run(program, args, Object.fromEntries(inherited), cwd);
}

/** The files as they are now, committed or not, and nothing that a build left. */
async function makeRepository(folder: string): Promise<string> {
  const generated = ['.git', '.lab', '.next', 'dist', 'node_modules', 'test-results'];
  cpSync(projectRoot, folder, { recursive: true, filter: (path) => !generated.includes(relative(projectRoot, path)) });
  const git = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=Test']]) await run(folder, 'git', ...git, ...args);
  return `git+${pathToFileURL(folder)}`;
}

const install = ['install', '--no-audit', '--no-fund'];

/** Each returns the installed command. */
const installers = {
  async 'a packed file, globally'(): Promise<string> {
    await run(projectRoot, 'npm', 'pack', '--pack-destination', scratch);
    const [tarball] = readdirSync(scratch);
    await run(scratch, 'npm', ...install, '--global', '--prefix', join(scratch, 'global'), `./${tarball}`);
    return join(scratch, 'global/bin/rollcall');
  },
  async 'a git URL'(): Promise<string> {
    const project = join(scratch, 'project');
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{}');
    await run(project, 'npm', ...install, await makeRepository(join(scratch, 'repository')));
    return join(project, 'node_modules/.bin/rollcall');
  },
};

for (const [source, installer] of Object.entries(installers)) {
  test.describe(`installed from ${source}`, () => {
    let command: string;
    test.beforeAll(async () => {
      test.setTimeout(1_800_000);
      sandbox = new Sandbox();
      scratch = sandbox.dir;
      command = await installer();
    });
    test.afterAll(() => sandbox.close());

    test('it shows a crash, keeps history and plays the demo', async ({ lab, open }) => {
      async function serve(...flags: string[]) {
        const port = await freePort();
        const url = `http://127.0.0.1:${port}`;
        const child = lab.sandbox.spawn(command, ['--port', String(port), ...flags]);
        await child.ready(async () => (await fetch(`${url}/readyz`)).ok);
        return { url, child };
      }
      const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
      const build = await app.release('1.0.0');
      const cluster = ['--kubeconfig', lab.readOnlyKubeconfig, ...fastTimings];
      const live = await serve(...cluster, '--data-dir', 'data');
      const page = await open(live.url + pagePath(app), { losesConnection: true });
      await expect(badge(page, build)).toHaveAttribute('data-state', 'polling');
      app.workers(build).crashLoop('oom');
      await expect(badge(page, build)).toHaveAttribute('data-state', 'no-pollers');
      expect((await fetch(`${live.url}/preview.png`)).headers.get('content-type')).toBe('image/png');
      expect(await live.child.stop(10_000)).toBe(0);
      expect(readdirSync(join(lab.dir, 'data'))).not.toEqual([]);

      const check = lab.sandbox.spawn(command, ['check', app.deploymentName, ...cluster]);
      expect(await check.exited, check.output).toBe(1);

      const demo = await serve('--demo');
      await expect((await open(demo.url)).getByText('checkout-abandon').first()).toBeVisible();
    });
  });
}
