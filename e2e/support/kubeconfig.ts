import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Lab } from '../lab/index';

type OneOrMore<T> = [T, ...T[]];

interface Kubeconfig {
  clusters: OneOrMore<{ name: string; cluster: Record<string, string> }>;
  users: OneOrMore<{ name: string; user: Record<string, string> }>;
  contexts: OneOrMore<{ name: string; context: { cluster: string; user: string } }>;
  'current-context': string;
}

/** A copy of the lab's read-only one, to edit. */
export function readKubeconfig(lab: Pick<Lab, 'readOnlyKubeconfig'>): Kubeconfig {
  return parse(readFileSync(lab.readOnlyKubeconfig, 'utf8'));
}

/** Returns the new file. */
export function saveKubeconfig(lab: Pick<Lab, 'dir'>, config: Kubeconfig): string {
  const file = join(lab.dir, `${randomUUID()}.kubeconfig`);
  writeFileSync(file, stringify(config), { mode: 0o600 });
  return file;
}
