import { writeFileSync } from 'node:fs';
import { referenceMarkdown } from '@/lib/rules/reference';

writeFileSync(new URL('../docs/rules.md', import.meta.url), referenceMarkdown());
