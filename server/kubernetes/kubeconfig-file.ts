import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { readYamlFile } from '../config/yaml-file';
import { StartupError } from '../startup-error';

const text = z.string().nullish();
const flag = z.union([z.boolean(), z.stringbool()]).nullish();

const cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })).nullish(),
});

const exec = z.object({
  apiVersion: text,
  command: z.string(),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
  installHint: text,
  provideClusterInfo: flag,
});

const user = z.object({
  token: text,
  tokenFile: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': z.array(z.string()).nullish(),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  'auth-provider': z.unknown().optional(),
  exec: exec.nullish(),
});

const name = z.union([z.string(), z.number().transform(String)]);
const context = z.object({ cluster: name.nullish(), user: name.nullish(), namespace: name.nullish() });

const schema = z.object({
  'current-context': name.nullish(),
  clusters: z.array(z.object({ name, cluster })).nullish(),
  users: z.array(z.object({ name, user: user.nullish() })).nullish(),
  contexts: z.array(z.object({ name, context })).nullish(),
});

export type ClusterEntry = z.infer<typeof cluster>;
export type UserEntry = z.infer<typeof user>;
export type ExecEntry = z.infer<typeof exec>;

export interface Kubeconfig {
  currentContext: string | null;
  clusters: Map<string, ClusterEntry>;
  users: Map<string, UserEntry>;
  contexts: Map<string, z.infer<typeof context>>;
}

function parseFile(path: string): z.infer<typeof schema> {
  const file = readYamlFile(path, { noun: 'kubeconfig', flag: '--kubeconfig' });
  const parsed = schema.safeParse(file.value ?? {});
  if (parsed.success) return parsed.data;
  const at = parsed.error.issues[0]?.path ?? [];
  const what = at.length > 0 ? `${at.join('.')} is missing or of the wrong type` : 'this is not a kubeconfig';
  throw new StartupError(`${file.place(at)}: ${what}. Mend the file, or name another with --kubeconfig.`);
}

/** Merges as kubectl does: the first file to set a name wins, and paths are relative to their own file. */
export function readKubeconfigs(paths: string[]): Kubeconfig {
  const merged: Kubeconfig = { currentContext: null, clusters: new Map(), users: new Map(), contexts: new Map() };
  for (const path of paths.toReversed()) {
    const file = parseFile(path);
    const beside = (relative: string): string => resolve(dirname(path), relative);
    merged.currentContext = file['current-context'] || merged.currentContext;
    for (const entry of file.contexts ?? []) merged.contexts.set(entry.name, entry.context);
    for (const { name, cluster } of file.clusters ?? []) {
      cluster['certificate-authority'] &&= beside(cluster['certificate-authority']);
      merged.clusters.set(name, cluster);
    }
    for (const entry of file.users ?? []) {
      const user = entry.user ?? {};
      for (const key of ['client-certificate', 'client-key', 'tokenFile'] as const) user[key] &&= beside(user[key]);
      if (user.exec && /[/\\]/.test(user.exec.command)) user.exec.command = beside(user.exec.command);
      merged.users.set(entry.name, user);
    }
  }
  return merged;
}
