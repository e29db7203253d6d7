import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { settingsSchema } from '@/server/config/settings-schema';

const file = fileURLToPath(new URL('../settings.schema.json', import.meta.url));
writeFileSync(file, JSON.stringify(settingsSchema()));
execFileSync(process.execPath, [
  createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome'),
  'format',
  '--write',
  file,
]);
