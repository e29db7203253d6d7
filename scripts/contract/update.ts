import { writeFileSync } from 'node:fs';
import { offeredNames, releasedNames, snapshotFile } from './names';

// Names are only ever added, so running this cannot hide a removal.
const lines = new Map<string, string>();
for (const entry of [...new Set([...releasedNames(), ...offeredNames()])].sort()) {
  const [owner = '', name] = entry.split(': ');
  lines.set(owner, `${lines.get(owner) ?? `${owner}:`} ${name}`);
}
writeFileSync(snapshotFile, `${[...lines.values()].join('\n')}\n`);
