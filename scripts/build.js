import { ensureDependencies } from './dependencies.js';
import { ensureCommand, ensurePages } from './outputs.js';

ensureDependencies();
await ensureCommand();
await ensurePages();
