import { lookup } from 'node:dns/promises';
import { parseAddress, type ServiceName, serviceAt } from '@/lib/observation/address';
import type { Config } from '../config/config';
import { Failure } from '../kubernetes/failure';
import type { KubernetesSource } from '../kubernetes/source';
import { MissingPermission, NoSuchService } from '../kubernetes/tunnel/service';
import { Tunnel } from '../kubernetes/tunnel/tunnel';
import { dialled, hostOf, isInClusterDomain, serviceNames, spell } from './address';
import { isAllowed, isEndpointAllowed, isServiceAllowed, notAllowed } from './allow-list';
import { type Endpoint, type OpenEndpoint, serverOf } from './endpoint';
import { AccessError } from './errors';

export interface ResolverOptions {
  kubernetes: Pick<KubernetesSource, 'api' | 'cluster' | 'context' | 'server'>;
  config: Config;
  /** With several clusters, a cluster-local name might resolve to the wrong one's Service. */
  dialsClusterLocal: boolean;
  /** These two stand for this machine, and default to it. */
  env?: NodeJS.Dict<string>;
  resolves?(host: string): Promise<boolean>;
}

function resolvesHere(host: string): Promise<boolean> {
  return lookup(host).then(
    () => true,
    () => false,
  );
}

function directly(endpoint: Endpoint): OpenEndpoint {
  return { ...endpoint, kind: 'direct', target: dialled(endpoint.address), tunnel: null };
}

/** Finds the way from here to each Temporal address of one cluster. */
export class EndpointResolver {
  /** Whether we run in the cluster that we watch, so that its names resolve as they do for its workers. */
  private readonly isInside: boolean;
  /** Whether a cluster-local name that resolves here can be taken for this cluster's. */
  private readonly trustsNames: boolean;
  private readonly resolves: (host: string) => Promise<boolean>;
  private readonly tunnels = new Map<string, Tunnel>();

  constructor(private readonly options: ResolverOptions) {
    const { kubernetes, dialsClusterLocal, env = process.env, resolves = resolvesHere } = options;
    const podsServer = env.KUBERNETES_SERVICE_HOST;
    const host = URL.canParse(kubernetes.server) ? hostOf(new URL(kubernetes.server).host) : '';
    const isPodsOwn = Boolean(podsServer) && (host === podsServer || /^kubernetes\.default(\.svc|$)/.test(host));
    this.isInside = kubernetes.context === null || isPodsOwn;
    this.trustsNames = this.isInside || (dialsClusterLocal && !podsServer);
    this.resolves = resolves;
  }

  /** The endpoint that `open` tries first. `podNamespace` is that of the workers, where a bare name is looked up. */
  plan(hostPort: string, podNamespace: string): Endpoint {
    const { config, kubernetes } = this.options;
    const mappings = config.temporalAddresses.filter(({ from }) => spell(from) === spell(hostPort));
    const mapped =
      mappings.find(({ cluster }) => cluster === kubernetes.cluster) ?? mappings.find(({ cluster }) => !cluster);
    if (mapped) return { kind: 'mapped', hostPort, address: mapped.to, service: null };
    const service = serviceAt(hostPort, podNamespace);
    const kind = service && config.tunnel && !this.isInside ? 'tunnel' : 'direct';
    return { kind, hostPort, address: hostPort.includes('/') ? dialled(hostPort) : hostPort, service };
  }

  /** Throws for a plan that must not be followed, before anything is read or dialled for it. */
  check(plan: Endpoint): void {
    const { address } = plan;
    if (!parseAddress(address)) {
      throw new AccessError(
        'dns',
        `${address} is not a host and port, so it is not dialled without --temporal-address`,
      );
    }
    if (!isEndpointAllowed(this.options.config.temporalAllowList, plan)) throw notAllowed(address);
  }

  /** `broken` is why a tunnel that opened did not carry calls; another way is then preferred. */
  async open(endpoint: Endpoint, broken?: Failure): Promise<OpenEndpoint> {
    const { kind, address, service } = endpoint;
    if (kind === 'mapped' || !(service || isInClusterDomain(address))) return { ...directly(endpoint), kind };
    if (service && this.isInside) return this.fromInside(endpoint, service);
    if (!service || kind === 'direct') return this.withoutTunnel(endpoint);

    const around = broken && (await this.detour(endpoint, service, broken));
    if (around) return around;
    try {
      return await this.openTunnel(endpoint, service);
    } catch (error) {
      const instead = await this.detour(endpoint, service, error);
      if (!instead) throw error;
      return instead;
    }
  }

  serverOf(endpoint: Endpoint | OpenEndpoint, namespace: string): string {
    return serverOf(endpoint, this.options.kubernetes.server, namespace);
  }

  /** Closes the tunnels that none of these endpoints needs. */
  keepOnly(resolver: Endpoint[]): void {
    const needed = new Set(resolver.flatMap(({ service }) => (service ? serviceNames(service) : [])));
    for (const [name, tunnel] of this.tunnels) {
      if (needed.has(name)) continue;
      tunnel.close();
      this.tunnels.delete(name);
    }
  }

  /** A bare name is looked up in the workers' namespace, which need not be our own. */
  private async fromInside(endpoint: Endpoint, { name, namespace, port, form }: ServiceName): Promise<OpenEndpoint> {
    const qualified = `${name}.${namespace}.svc`;
    const isTheirs = form === 'bare' && (await this.resolves(qualified));
    return isTheirs ? { ...directly(endpoint), target: `${qualified}:${port}` } : directly(endpoint);
  }

  /** For a name that may be the cluster's own, when tunnels are off or it names no Service. */
  private withoutTunnel(endpoint: Endpoint): OpenEndpoint {
    const { dialsClusterLocal, kubernetes } = this.options;
    if (this.trustsNames) return directly(endpoint);
    if (dialsClusterLocal) return { ...directly(endpoint), isUnproven: true };
    const flag = `--temporal-address ${kubernetes.cluster}/${endpoint.hostPort}=HOST:PORT`;
    throw new AccessError(
      'dns',
      `${endpoint.address} may be another cluster's Service here, so it is not dialled without ${flag}`,
    );
  }

  /** The direct endpoint for when the tunnel fails. With one cluster, any name that resolves here will do. */
  private async detour(endpoint: Endpoint, service: ServiceName, error: unknown): Promise<OpenEndpoint | null> {
    const { config, dialsClusterLocal } = this.options;
    const address = parseAddress(endpoint.address);
    if (!address || !isAllowed(config.temporalAllowList, endpoint.address)) return null;
    const proven = this.provenHost(error, endpoint.address, service);
    // `example.com` only looked like a Service, so no tunnel is missed.
    const isOrdinary = error instanceof NoSuchService && service.form !== 'certain';
    const why = isOrdinary ? { service: null } : error instanceof Failure && { tunnelFailure: error };
    for (const host of new Set([proven, dialsClusterLocal && address.host])) {
      if (!host || !(await this.resolves(host))) continue;
      return { ...directly(endpoint), ...why, target: `${host}:${address.port}`, isUnproven: host !== proven };
    }
    return null;
  }

  /** The name to dial from here when there is no tunnel, if it cannot lead to somebody else's server. */
  private provenHost(error: unknown, address: string, { form }: ServiceName): string | null {
    const host = parseAddress(address)?.host ?? address;
    // A VPN may carry the cluster's names.
    if (form === 'certain') return this.trustsNames && !(error instanceof NoSuchService) ? host : null;
    // Once we have seen Service `temporal` in `dev`, the public `temporal.dev` is a stranger.
    const isUnseen =
      error instanceof AccessError || (error instanceof MissingPermission && error.permission.resource === 'services');
    if (this.trustsNames) return isUnseen || error instanceof NoSuchService ? host : null;
    // The closing dot keeps the resolver from appending some cluster's domain.
    return error instanceof NoSuchService && host.split('.').length === 2 ? `${host}.` : null;
  }

  private async openTunnel(endpoint: Endpoint, service: ServiceName): Promise<OpenEndpoint> {
    const { config, kubernetes } = this.options;
    if (!isServiceAllowed(config.temporalAllowList, endpoint.address, service))
      throw notAllowed(serviceNames(service)[1] ?? '');
    const [name = ''] = serviceNames(service);
    const tunnel = this.tunnels.get(name) ?? new Tunnel(kubernetes.api, service);
    this.tunnels.set(name, tunnel);
    return { ...endpoint, target: await tunnel.open(), tunnel };
  }
}
