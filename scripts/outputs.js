import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, readJson, root, runPackage } from './project.js';

const sharedInputs = ['lib', 'package.json', 'package-lock.json', 'scripts/outputs.js'];

/**
 * By content, because a checkout changes times and not always files.
 * @param {string} folder
 * @param {string[]} inputs Files and folders in it.
 * @returns {string}
 */
export function hashInputs(folder, inputs) {
  const hash = createHash('sha256');
  /** @type {(path: string) => void} */
  const add = (path) => {
    const file = join(folder, path);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(file).sort()) add(join(path, name));
    else if (stats && !/\.test\.\w+$/.test(path)) hash.update(`${path}\0${stats.size}\0`).update(readFileSync(file));
  };
  for (const input of inputs) add(input);
  return hash.digest('hex');
}

/**
 * @param {string} output A file that the build must leave. The hash of its inputs is kept beside it.
 * @param {string[]} inputs
 * @param {() => Promise<void> | void} build
 * @param {string} [setting] What else the output depends on.
 * @returns {Promise<void>}
 */
async function buildIfStale(output, inputs, build, setting = '') {
  const stamp = join(root, output, '..', 'inputs.json');
  const hash = hashInputs(root, [...sharedInputs, ...inputs]) + setting;
  if (existsSync(join(root, output)) && readJson(stamp) === hash) return;
  rmSync(stamp, { force: true });
  await build();
  writeFileSync(stamp, JSON.stringify(hash));
}

const KUBERNETES_CLIENT = '@kubernetes/client-node';

/**
 * We use only the client's `KubeConfig`. Its module imports every generated API class, 40 MB once loaded, for the sake
 * of `makeApiClient`, which we never call. So that module is bundled without them, and without `node-fetch`, which
 * serves another such method and makes Node 24 warn at every start.
 * @type {import('esbuild').Plugin}
 */
const kubeConfigOnly = {
  name: 'kube-config-only',
  setup(build) {
    build.onResolve({ filter: /^@kubernetes\/client-node$/ }, ({ kind, resolveDir }) =>
      build.resolve(`${KUBERNETES_CLIENT}/dist/config.js`, { kind, resolveDir }),
    );
    build.onLoad({ filter: /client-node.dist.gen.index\.js$/ }, () => ({
      contents: 'export let createConfiguration, ServerConfiguration;',
    }));
    build.onLoad({ filter: /node_modules.node-fetch./ }, () => ({ contents: 'export let Headers;' }));
  },
};

/** @returns {Promise<void>} */
export function ensureCommand() {
  return buildIfStale('dist/rollcall.js', ['server'], async () => {
    const { build } = await import('esbuild');
    const { dependencies } = /** @type {{dependencies: object}} */ (readJson(join(root, 'package.json')));
    rmSync(join(root, 'dist'), { recursive: true, force: true });
    await build({
      absWorkingDir: root,
      entryPoints: { rollcall: 'server/cli/main.ts' },
      outdir: 'dist',
      bundle: true,
      // In one file every import would be hoisted, and `--help` would wait for Next.
      splitting: true,
      external: Object.keys(dependencies).filter((name) => name !== KUBERNETES_CLIENT),
      plugins: [kubeConfigOnly],
      // For the CommonJS packages that come with the client.
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
      platform: 'node',
      format: 'esm',
      target: 'node20',
      logLevel: 'warning',
    }).catch(() => fail('The command did not build. The errors are above.'));
  });
}

/**
 * @param {string} text
 * @returns {string | null} Empty for the root, else with a leading slash and no closing one. Null when it is no path.
 */
export function parseBasePath(text) {
  const path = text.trim().replace(/^\/?/, '/').replace(/\/$/, '');
  // Probes and metrics answer at the root too.
  return /^(\/[\w~-][\w.~-]*)*$/.test(path) && !/^\/(healthz|readyz|metrics)$/.test(path) ? path : null;
}

/**
 * @param {string | undefined} given
 * @param {string | undefined} kept
 * @returns {string}
 */
export function chooseBasePath(given, kept) {
  const text = given?.trim() || kept || '';
  return parseBasePath(text) ?? fail(`ROLLCALL_BASE_PATH cannot be "${text}". Give a path such as /rollcall, or /.`);
}

/**
 * @param {string} basePath
 * @returns {void}
 */
function buildPages(basePath) {
  console.error(`Building the pages${basePath && ` to be served under ${basePath}`}`);
  const env = {
    ...process.env,
    NODE_ENV: /** @type {const} */ ('production'),
    NEXT_TELEMETRY_DISABLED: '1',
    ROLLCALL_BASE_PATH: basePath,
  };
  if (!runPackage('next', ['build'], { env, stdio: ['ignore', 2, 2] })) {
    fail('The pages did not build. The errors are above.');
  }
  // Turbopack links server packages there, and `npm pack` drops links.
  if (existsSync(join(root, '.next', 'node_modules'))) {
    fail('A page imports a server package (see .next/node_modules). Reach it through server/monitor/accessor.');
  }
}

/**
 * With ROLLCALL_BASE_PATH unset it builds for the root, unless asked to keep the last build's path.
 * @param {{keepsPath?: boolean}} [options]
 * @returns {Promise<void>}
 */
export function ensurePages({ keepsPath = false } = {}) {
  const configs = readdirSync(root).filter((name) => /^(next|postcss)\.config\./.test(name));
  const inputs = ['app', 'components', 'server/monitor/accessor.ts', ...configs];
  const built = /** @type {{basePath: string} | null} */ (readJson(join(root, '.next', 'routes-manifest.json')));
  const basePath = chooseBasePath(process.env.ROLLCALL_BASE_PATH, keepsPath ? built?.basePath : undefined);
  return buildIfStale('.next/BUILD_ID', inputs, () => buildPages(basePath), basePath);
}
