import { ensureChromium } from './chromium.js';
import { ensureLabPrograms } from './lab-programs.js';
import { fail, runPackage } from './project.js';

await import('./build.js');
const advice = (await ensureLabPrograms()) ?? (await ensureChromium());
if (advice) fail(advice);

process.exitCode = runPackage('tsx', ['e2e/bench/main.ts', ...process.argv.slice(2)]) ? 0 : 1;
