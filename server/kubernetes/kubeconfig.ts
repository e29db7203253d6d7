import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { list } from '@/lib/format/text';
import type { Config } from '../config/config';
import { urlHost } from '../ip';
import { StartupError } from '../startup-error';
import { type ClusterEntry, type Kubeconfig, readKubeconfigs, type UserEntry } from './kubeconfig-file';
import { proxyFromEnvironment } from './proxy';

/** A cluster to watch, and who we are to it. */
export interface Target {
  /** Its name in our URLs. */
  name: string;
  context: string | null;
  /** The context's namespace, or in-cluster the pod's own. */
  namespace: string | null;
  /** With no credentials and no closing slash. */
  server: string;
  cluster: ClusterEntry;
  user: UserEntry;
}

/** Where kubectl would look when no file is named. */
interface Surroundings {
  env: NodeJS.Dict<string>;
  home: string;
  serviceAccount?: string;
}

type Choice = Pick<Config, 'kubeconfig' | 'contexts' | 'clusterName'>;

function urlSafe(context: string): string {
  return context.replace(/[^A-Za-z0-9._-]+/g, '-').replace(/^[-.]+|[-.]+$/g, '') || 'cluster';
}

function filesToRead(choice: Choice, { env, home }: Surroundings): { paths: string[]; named: boolean } {
  if (choice.kubeconfig) return { paths: [choice.kubeconfig], named: true };
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (listed.length === 0) return { paths: [join(home, '.kube', 'config')].filter(existsSync), named: false };
  const paths = listed.filter(existsSync);
  if (paths.length > 0) return { paths, named: true };
  throw new StartupError(`KUBECONFIG names ${list(listed)}, which does not exist. Mend it, or pass --kubeconfig.`);
}

function toTarget(kubeconfig: Kubeconfig, name: string, origin: string, env: NodeJS.Dict<string>): Target {
  const context = kubeconfig.contexts.get(name);
  if (!context) {
    const known = list([...kubeconfig.contexts.keys()], 8);
    throw new StartupError(`There is no context "${name}" in ${origin}. Pass --context with one of: ${known}.`);
  }
  const broken = (fault: string): StartupError =>
    new StartupError(`Context "${name}" in ${origin} ${fault}. Mend the file, or pass another --context.`);

  const cluster = kubeconfig.clusters.get(context.cluster ?? '');
  if (!cluster) throw broken(`names the cluster "${context.cluster ?? ''}", which is not defined`);
  const user = context.user ? kubeconfig.users.get(context.user) : {};
  if (!user) throw broken(`names the user "${context.user}", who is not defined`);
  const address = cluster.server?.trim() ?? '';
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw broken('has no server URL that begins with https:// or http://');
  }
  for (const file of [
    cluster['certificate-authority'],
    user['client-certificate'],
    user['client-key'],
    user.tokenFile,
  ]) {
    try {
      if (file) accessSync(file, constants.R_OK);
    } catch {
      throw broken(`needs ${file}, which cannot be read`);
    }
  }
  const url = new URL(address);
  const proxy = cluster['proxy-url']?.trim() || proxyFromEnvironment(url, env);
  if (proxy && !(/^(https?|socks5h?):\/\//.test(proxy) && URL.canParse(proxy))) {
    const setting = cluster['proxy-url'] ? 'a proxy-url' : 'a proxy from HTTPS_PROXY or HTTP_PROXY';
    throw broken(`has ${setting} that is not an http://, https:// or socks5:// URL`);
  }
  const server = url.origin + url.pathname.replace(/\/+$/, '');
  return {
    name: urlSafe(name),
    context: name,
    namespace: context.namespace || null,
    server,
    cluster: { ...cluster, 'proxy-url': proxy },
    user,
  };
}

function inCluster({ env, serviceAccount = '/var/run/secrets/kubernetes.io/serviceaccount' }: Surroundings): Target[] {
  const host = env.KUBERNETES_SERVICE_HOST;
  const tokenFile = join(serviceAccount, 'token');
  if (!host || !existsSync(tokenFile)) return [];
  const server = `https://${urlHost(host)}:${env.KUBERNETES_SERVICE_PORT ?? 443}`;
  const cluster = { 'certificate-authority': join(serviceAccount, 'ca.crt') };
  const namespaceFile = join(serviceAccount, 'namespace');
  const namespace = (existsSync(namespaceFile) && readFileSync(namespaceFile, 'utf8').trim()) || null;
  return [{ name: 'local', context: null, namespace, server, cluster, user: { tokenFile } }];
}

function fromKubeconfig(
  kubeconfig: Kubeconfig,
  contexts: string[],
  origin: string,
  env: NodeJS.Dict<string>,
): Target[] {
  if (kubeconfig.contexts.size === 0) {
    throw new StartupError(`There are no contexts in ${origin}. Name a kubeconfig that has one with --kubeconfig.`);
  }
  const names = contexts.length > 0 ? contexts : kubeconfig.currentContext ? [kubeconfig.currentContext] : [];
  if (names.length === 0) {
    const known = list([...kubeconfig.contexts.keys()], 8);
    throw new StartupError(`There is no current context in ${origin}. Pass --context with one of: ${known}.`);
  }
  const targets = names.map((name) => toTarget(kubeconfig, name, origin, env));
  for (const target of targets) {
    const twin = targets.find((other) => other !== target && other.name === target.name);
    if (!twin) continue;
    throw new StartupError(
      `Contexts "${target.context}" and "${twin.context}" would both be "${target.name}" in URLs. ` +
        'Rename one with `kubectl config rename-context`.',
    );
  }
  return targets;
}

/** The clusters to watch. Null when nothing names one: no kubeconfig, no `--context`, and not in a pod. */
export function findTargets(choice: Choice, surroundings: Surroundings): Target[] | null {
  const { paths, named } = filesToRead(choice, surroundings);
  const kubeconfig = readKubeconfigs(paths);
  if (paths.length === 0 && choice.contexts.length > 0) {
    throw new StartupError(
      `There is no kubeconfig to hold context "${choice.contexts[0]}". Name one with --kubeconfig.`,
    );
  }
  const targets =
    named || kubeconfig.contexts.size > 0 || choice.contexts.length > 0
      ? fromKubeconfig(kubeconfig, choice.contexts, list(paths), surroundings.env)
      : inCluster(surroundings);
  return targets.length > 0 ? targets.map((target) => ({ ...target, name: choice.clusterName ?? target.name })) : null;
}
