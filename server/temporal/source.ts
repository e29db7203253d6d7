import type { Logger } from 'pino';
import type { ReadPlan } from '@/lib/assess/plan';
import { cloudUiUrl } from '@/lib/links/temporal-ui';
import type { TemporalFacts, TemporalStatus, WorkerDeployment } from '@/lib/observation';
import { serviceAt } from '@/lib/observation/address';
import { type DeploymentRef, temporalName } from '@/lib/observation/ref';
import type { ConnectionAccess } from '../kubernetes/parse/temporal-io';
import type { KubernetesSource } from '../kubernetes/source';
import { spell } from './address';
import type { Budgets } from './budget';
import { TemporalClient } from './client';
import { connectionCredentials, usesSecrets } from './credentials';
import { Dialer } from './dialer';
import { EndpointResolver, type ResolverOptions } from './endpoint-resolver';
import { fromEnvironment, fromSettings } from './own-credentials';
import { TemporalReader } from './reader';
import { RoutingList } from './routing-list';
import { UnservedQueues } from './unserved-queues';

export interface TemporalSourceOptions extends ResolverOptions {
  kubernetes: KubernetesSource;
  pollIntervalMs: number;
  /** Shared among clusters. */
  budgets: Budgets;
  log: Logger;
  onChange(namespace: string, name: string): void;
}

/** One address, Temporal namespace and credential. */
interface Site {
  reader: TemporalReader;
  dialer: Dialer;
  /** Names its address and Temporal namespace. */
  server: string;
  unserved: UnservedQueues;
  list: RoutingList;
  /** The deployments that are read here, each with its Connection. */
  users: Map<string, string>;
  /** Those Connections, until a deployment's changes. */
  connections: string[] | null;
}

/** Secrets and bare names mean something else in each Kubernetes namespace, so those sites are not shared beyond it. */
function siteKey(access: ConnectionAccess, podNamespace: string, temporalNamespace: string): string {
  const { hostPort, serverName, mutualTlsSecret, apiKeySecret, caSecret } = access;
  const isNamespaced = usesSecrets(access) || serviceAt(hostPort, podNamespace)?.form === 'bare';
  const scope = isNamespaced ? [podNamespace, mutualTlsSecret, apiKeySecret, caSecret] : [];
  return JSON.stringify([hostPort, temporalNamespace, serverName, ...scope]);
}

/** One cluster's deployments in Temporal. Each is read with its own Connection's address and credential. */
export class TemporalSource {
  private readonly sites = new Map<string, Site>();
  private readonly keyOf = new Map<string, string>();
  private readonly resolver: EndpointResolver;
  private readonly warned = new Set<string>();

  constructor(private readonly options: TemporalSourceOptions) {
    this.resolver = new EndpointResolver(options);
  }

  /** Ties the deployment to its Connection's site, or gives null. Nothing is read until `follow` gives a plan. */
  facts(ref: DeploymentRef, resource: WorkerDeployment | null): TemporalFacts | null {
    const name = temporalName(ref);
    const access = resource && this.options.kubernetes.access(ref.namespace, ref.name);
    if (!resource || !access) {
      this.release(name);
      return null;
    }
    const key = siteKey(access, ref.namespace, resource.temporalNamespace);
    if (this.keyOf.get(name) !== key) this.release(name);
    const site = this.sites.get(key) ?? this.openSite(key, ref.namespace, access, resource.temporalNamespace);
    this.sites.set(key, site);
    this.keyOf.set(name, key);
    const connection = access.clusterWide ? access.name : `${ref.namespace}/${access.name}`;
    if (site.users.get(name) !== connection) site.connections = null;
    site.users.set(name, connection);
    const { route, service } = site.dialer.describe();
    return { ...site.reader.facts(name), ...(route === 'tunnel' && { tunnelTo: service }) };
  }

  follow(ref: DeploymentRef, plan: ReadPlan): void {
    const name = temporalName(ref);
    this.sites.get(this.keyOf.get(name) ?? '')?.reader.follow(name, plan);
  }

  statuses(): TemporalStatus[] {
    return [...this.sites.values()].map((site) => {
      const { reader, dialer, users } = site;
      site.connections ??= [...new Set(users.values())].sort();
      const missingFeatures = reader.missingFeatures.list();
      return { ...reader.status(), access: { connections: site.connections, ...dialer.describe(), missingFeatures } };
    });
  }

  stop(): void {
    for (const name of this.keyOf.keys()) this.release(name);
  }

  private release(name: string): void {
    const key = this.keyOf.get(name) ?? '';
    const site = this.sites.get(key);
    this.keyOf.delete(name);
    if (!site) return;
    site.reader.forget(name);
    site.users.delete(name);
    site.connections = null;
    if (site.users.size > 0) return;
    site.reader.close();
    this.sites.delete(key);
    this.resolver.keepOnly([...this.sites.values()].map(({ dialer }) => dialer.plan));
  }

  private openSite(key: string, podNamespace: string, access: ConnectionAccess, namespace: string): Site {
    const { kubernetes, config, pollIntervalMs, budgets, dialsClusterLocal, log, onChange } = this.options;
    const { hostPort } = access;
    const plan = this.resolver.plan(hostPort, podNamespace);
    const dialer = new Dialer({
      plan,
      access,
      resolver: this.resolver,
      isOnlyCluster: dialsClusterLocal,
      settings: fromSettings(config.connections),
      environment: () => this.environment(),
      connection: () => connectionCredentials(access, podNamespace, kubernetes),
    });
    const server = dialer.server(namespace);
    const sharing = [...this.sites.values()].find((site) => site.server === server);
    const unserved = sharing?.unserved ?? new UnservedQueues(config.settings);
    const list = sharing?.list ?? new RoutingList(pollIntervalMs);
    const reader = new TemporalReader({
      site: { key, hostPort, address: plan.address, namespace },
      uiUrl: this.uiUrl(access),
      client: new TemporalClient({ namespace, dialer, pollIntervalMs, budgetOf: (server) => budgets.of(server) }),
      unserved,
      list,
      pollIntervalMs,
      gateFailureText: config.gateFailureText,
      failureText: config.failureText ?? config.gateFailureText,
      log,
      onChange: (deploymentName) => {
        const [space = '', name = ''] = deploymentName.split('/');
        onChange(space, name);
      },
    });
    return { reader, dialer, server, unserved, list, users: new Map(), connections: null };
  }

  private environment(): ReturnType<typeof fromEnvironment> {
    const found = fromEnvironment(this.options.env ?? process.env);
    for (const fault of found.faults) {
      if (!this.warned.has(fault)) this.options.log.warn(fault);
      this.warned.add(fault);
    }
    return found;
  }

  /** Over a private link, only the server name shows that it is Temporal Cloud. */
  private uiUrl({ hostPort, serverName }: ConnectionAccess): string | null {
    const { temporalUiUrl, connections } = this.options.config;
    const entries = connections.filter((entry) => spell(entry.hostPort) === spell(hostPort));
    const names = [hostPort, serverName, ...entries.map((entry) => entry.serverName)];
    const named = entries.find((entry) => entry.uiUrl)?.uiUrl;
    return named ?? names.map((name) => cloudUiUrl(name ?? '')).find(Boolean) ?? temporalUiUrl;
  }
}
