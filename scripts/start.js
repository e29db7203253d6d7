import { ensureDependencies } from './dependencies.js';
import { ensureCommand, ensurePages } from './outputs.js';
import { returnToCallersFolder } from './project.js';

// npm passes SIGTERM to its shell, and dash dies of it without passing it on. `exec` would not run on Windows.
if (process.env.npm_lifecycle_event) {
  const shell = process.ppid;
  setInterval(() => process.ppid !== shell && process.kill(process.pid, 'SIGTERM'), 100).unref();
}

ensureDependencies();
await ensureCommand();
if (!process.argv.some((word) => ['--help', '-h', '--version', '-V'].includes(word)))
  await ensurePages({ keepsPath: true });

returnToCallersFolder();
// In this process, so that signals reach the server.
await import(new URL('../dist/rollcall.js', import.meta.url).href);
