import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { referenceMarkdown } from '@/lib/rules/reference';
import { settingsSchema } from '@/server/config/settings-file';
import { snapshotFile, updatedSnapshot } from './contract/names';
import { fail, root, runPackage } from './project.js';
import { settingsMarkdown } from './settings-reference';

writeFileSync(join(root, 'docs', 'rules.md'), referenceMarkdown());
writeFileSync(join(root, 'docs', 'settings.md'), settingsMarkdown());
writeFileSync(snapshotFile, updatedSnapshot());
writeFileSync(join(root, 'settings.schema.json'), JSON.stringify(settingsSchema()));
if (!runPackage('@biomejs/biome', ['format', '--write', 'settings.schema.json'])) fail('The schema is not formatted.');
