import { cloudUiUrl } from '@/lib/links/temporal-ui';
import type { TemporalAccess } from '@/lib/observation';
import type { ServiceName } from '@/lib/observation/address';
import type { Failure } from '../kubernetes/failure';
import type { Tunnel } from '../kubernetes/tunnel/tunnel';
import { serviceNames, spell } from './address';

/** Where a Connection's calls go. */
export interface Endpoint {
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

export interface OpenEndpoint extends Endpoint {
  /** For gRPC: `host:port`, or the path of the tunnel's socket. */
  target: string;
  tunnel: Tunnel | null;
  /** Why the tunnel was not taken, on an endpoint that stands in for it. */
  tunnelFailure?: Failure;
}

/** Names the server whose limits these calls count against, however its address is spelled. */
export function serverOf(endpoint: Endpoint | OpenEndpoint, apiServer: string, namespace: string): string {
  const { kind, hostPort, address, service } = endpoint;
  // A Cloud namespace has several endpoints and one limit.
  if (cloudUiUrl(hostPort) && cloudUiUrl(address)) return `cloud ${namespace}`;
  // A name such as `temporal` that is dialled as it stands is a host of this network, not a Service.
  const isBareHost =
    service?.form === 'bare' && kind === 'direct' && 'target' in endpoint && endpoint.target === spell(address);
  if (service && !isBareHost) return `${apiServer} ${serviceNames(service)[0]} ${namespace}`;
  return `${spell(address).replace(/^(localhost|\[::1\]):/, '127.0.0.1:')} ${namespace}`;
}
