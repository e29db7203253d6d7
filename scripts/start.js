import { ensureDependencies } from './dependencies.js';
import { ensureCommand, ensurePages } from './outputs.js';
import { returnToCallersFolder } from './project.js';

ensureDependencies();
await ensureCommand();
if (!process.argv.some((word) => ['--help', '-h', '--version', '-V'].includes(word))) await ensurePages();

returnToCallersFolder();
// In this process, so that signals reach the server.
await import(new URL('../dist/rollcall.js', import.meta.url).href);
