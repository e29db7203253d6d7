import { lookup } from 'node:dns/promises';
import type { TemporalAccess } from '@/lib/observation';
import { cloudUiUrl } from '@/lib/temporal-ui';
import type { TemporalConfig } from '../cli/config';
import { Failure } from '../kubernetes/failure';
import type { KubernetesSource } from '../kubernetes/source';
import { MissingPermission, NoSuchService } from '../kubernetes/tunnel/service';
import { Tunnel } from '../kubernetes/tunnel/tunnel';
import {
  dialled,
  hostOf,
  isAllowed,
  isInClusterDomain,
  isServiceAllowed,
  parseAddress,
  type ServiceName,
  serviceAt,
  serviceNames,
  spell,
} from './address';
import { AccessError } from './errors';

export type Environment = Record<string, string | undefined>;

/** Where a Connection's calls go. */
export interface Route {
  kind: TemporalAccess['route'];
  /** As the Connection has it. */
  hostPort: string;
  /** `hostPort`, or where a mapping sends it. */
  address: string;
  /** The Service that `hostPort` may name. Null once mapped. */
  service: ServiceName | null;
  /** The name is dialled as it resolves here, where it may be somebody else's. Not for our own credentials. */
  isUnproven?: boolean;
}

export interface OpenRoute extends Route {
  /** For gRPC: `host:port`, or the path of the tunnel's socket. */
  target: string;
  tunnel: Tunnel | null;
  /** Why the tunnel was not taken, on a route that stands in for it. */
  tunnelFailure?: Failure;
}

export interface RoutesOptions {
  kubernetes: Pick<KubernetesSource, 'api' | 'cluster' | 'context' | 'server'>;
  config: TemporalConfig;
  /** With several clusters, a cluster-local name might resolve to the wrong one's Service. */
  dialsClusterLocal: boolean;
  /** These two stand for this machine, and default to it. */
  env?: Environment;
  resolves?(host: string): Promise<boolean>;
}

function resolvesHere(host: string): Promise<boolean> {
  return lookup(host).then(
    () => true,
    () => false,
  );
}

function notAllowed(address: string): AccessError {
  return new AccessError('forbidden', `--temporal-allow does not include ${address}`, { notAllowed: spell(address) });
}

/** Finds the way from here to each Temporal address of one cluster. */
export class Routes {
  /** Whether we run in the cluster that we watch, so that its names resolve as they do for its workers. */
  private readonly isInside: boolean;
  /** Whether a cluster-local name that resolves here can be taken for this cluster's. */
  private readonly trustsNames: boolean;
  private readonly resolves: (host: string) => Promise<boolean>;
  private readonly tunnels = new Map<string, Tunnel>();

  constructor(private readonly options: RoutesOptions) {
    const { kubernetes, dialsClusterLocal, env = process.env, resolves = resolvesHere } = options;
    const podsServer = env.KUBERNETES_SERVICE_HOST;
    const host = URL.canParse(kubernetes.server) ? hostOf(new URL(kubernetes.server).host) : '';
    const isPodsOwn = Boolean(podsServer) && (host === podsServer || /^kubernetes\.default(\.svc|$)/.test(host));
    this.isInside = kubernetes.context === null || isPodsOwn;
    this.trustsNames = this.isInside || (dialsClusterLocal && !podsServer);
    this.resolves = resolves;
  }

  /** The route that `open` tries first. `podNamespace` is that of the workers, where a bare name is looked up. */
  plan(hostPort: string, podNamespace: string): Route {
    const { config, kubernetes } = this.options;
    const mappings = config.addresses.filter(({ from }) => spell(from) === spell(hostPort));
    const mapped =
      mappings.find(({ cluster }) => cluster === kubernetes.cluster) ?? mappings.find(({ cluster }) => !cluster);
    if (mapped) return { kind: 'mapped', hostPort, address: mapped.to, service: null };
    const service = serviceAt(hostPort, podNamespace);
    const kind = service && config.tunnel && !this.isInside ? 'tunnel' : 'direct';
    return { kind, hostPort, address: hostPort.includes('/') ? dialled(hostPort) : hostPort, service };
  }

  /** Throws unless the allow-list leaves some way to follow the plan. */
  check({ kind, address, service }: Route): void {
    const { allowed } = this.options.config;
    if (!parseAddress(address)) {
      throw new AccessError(
        'dns',
        `${address} is not a host and port, so it is not dialled without --temporal-address`,
      );
    }
    const isLocal = service && (kind === 'tunnel' || service.form === 'certain');
    if (!isAllowed(allowed, address) && !(isLocal && isServiceAllowed(allowed, address, service))) {
      throw notAllowed(address);
    }
  }

  /** `broken` is why a tunnel that opened did not carry calls; another way is then preferred. */
  async open(route: Route, broken?: Failure): Promise<OpenRoute> {
    const { address, service } = route;
    const { port } = parseAddress(address) ?? {};
    const direct: OpenRoute = { ...route, kind: 'direct', target: dialled(address), tunnel: null };
    if (route.kind === 'mapped' || !(service || isInClusterDomain(address))) return { ...direct, kind: route.kind };
    if (service && this.isInside) {
      // Our own namespace need not be the workers'.
      const qualified = `${service.name}.${service.namespace}.svc`;
      const isTheirs = service.form === 'bare' && (await this.resolves(qualified));
      return isTheirs ? { ...direct, target: `${qualified}:${port}` } : direct;
    }
    if (!service || route.kind === 'direct') {
      if (this.trustsNames) return direct;
      if (this.options.dialsClusterLocal) return { ...direct, isUnproven: true };
      const flag = `--temporal-address ${this.options.kubernetes.cluster}/${route.hostPort}=HOST:PORT`;
      throw new AccessError(
        'dns',
        `${address} may be another cluster's Service here, so it is not dialled without ${flag}`,
      );
    }
    const around = broken && (await this.detour(direct, service, broken));
    if (around) return around;
    try {
      return await this.openTunnel(route, service);
    } catch (error) {
      const instead = await this.detour(direct, service, error);
      if (!instead) throw error;
      return instead;
    }
  }

  /** Names the server whose limits these calls count against, however its address is spelled. */
  serverOf(route: Route | OpenRoute, namespace: string): string {
    const { kind, hostPort, address, service } = route;
    // A Cloud namespace has several endpoints and one limit.
    if (cloudUiUrl(hostPort) && cloudUiUrl(address)) return `cloud ${namespace}`;
    const isBareHost =
      service?.form === 'bare' && kind === 'direct' && 'target' in route && route.target === spell(address);
    const server =
      service && !isBareHost
        ? `${this.options.kubernetes.server} ${serviceNames(service)[0]}`
        : spell(address).replace(/^(localhost|\[::1\]):/, '127.0.0.1:');
    return `${server} ${namespace}`;
  }

  /** Closes the tunnels that none of these routes needs. */
  keepOnly(routes: Route[]): void {
    const needed = new Set(routes.flatMap(({ service }) => (service ? serviceNames(service) : [])));
    for (const [name, tunnel] of this.tunnels) {
      if (needed.has(name)) continue;
      tunnel.close();
      this.tunnels.delete(name);
    }
  }

  /** The direct route for when there is no tunnel. With one cluster, any name that resolves here will do. */
  private async detour(direct: OpenRoute, service: ServiceName, error: unknown): Promise<OpenRoute | null> {
    const { config, dialsClusterLocal } = this.options;
    const address = parseAddress(direct.address);
    if (!address || !isAllowed(config.allowed, direct.address)) return null;
    const proven = this.provenHost(error, direct.address, service);
    const isOrdinary = error instanceof NoSuchService && service.form !== 'certain';
    const why = isOrdinary ? { service: null } : error instanceof Failure && { tunnelFailure: error };
    for (const host of new Set([proven, dialsClusterLocal && address.host])) {
      if (!host || !(await this.resolves(host))) continue;
      return { ...direct, ...why, target: `${host}:${address.port}`, isUnproven: host !== proven };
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

  private async openTunnel(route: Route, service: ServiceName): Promise<OpenRoute> {
    const { config, kubernetes } = this.options;
    if (!isServiceAllowed(config.allowed, route.address, service)) throw notAllowed(serviceNames(service)[1] ?? '');
    const [name = ''] = serviceNames(service);
    const tunnel = this.tunnels.get(name) ?? new Tunnel(kubernetes.api, service);
    this.tunnels.set(name, tunnel);
    return { ...route, target: await tunnel.open(), tunnel };
  }
}
