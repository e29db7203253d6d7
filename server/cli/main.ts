#!/usr/bin/env node
import { clip } from '@/lib/text';
import { StartupError } from '../startup-error';
import { readFlags, readVariables } from './command-line';
import { UsageError } from './usage-error';

// Next and React read these as they load.
Object.assign(process.env, { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' });

try {
  const flags = readFlags(process.argv.slice(2), process.cwd());
  if (flags) {
    const { serve } = await import('./serve');
    await serve(flags, readVariables(process.env, process.cwd()));
  }
} catch (error) {
  console.error(error instanceof StartupError ? `rollcall: ${clip(error.message, 1000)}` : error);
  process.exit(error instanceof UsageError ? 2 : 1);
}
