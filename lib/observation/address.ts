import type { ServiceAddress } from './temporal';

export interface Address {
  /** In lower case; an IPv6 address keeps its brackets. */
  host: string;
  port: number;
}

const DEFAULT_PORT = 7233;
const addressPattern = /^(?:(?:dns|passthrough):(?:\/\/[^/]*\/)?(?=\D|\d+\.))?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/;
const label = '[a-z\\d][a-z\\d-]*';
const qualifiedName = new RegExp(`^(?:(${label})\\.)?(${label})\\.(${label})\\.svc(\\..*)?$`);
const shortName = new RegExp(`^([a-z][a-z\\d-]*)(?:\\.(${label}))?$`);

/** Null for a target that names no single host, such as `xds:///temporal`. */
export function parseAddress(hostPort: string): Address | null {
  const [, host, port = DEFAULT_PORT] = addressPattern.exec(hostPort.trim().toLowerCase()) ?? [];
  return host && Number(port) <= 65_535 ? { host, port: Number(port) } : null;
}

export interface ServiceName extends ServiceAddress {
  /** Only `certain` names cannot be anything else: `example.com` has the form of `name.namespace`. */
  form: 'certain' | 'possible' | 'bare';
}

/** The Service that this address would be to a pod in `podNamespace`, if it can be one. */
export function serviceAt(hostPort: string, podNamespace: string): ServiceName | null {
  const { host = 'localhost', port = 0 } = parseAddress(hostPort) ?? {};
  const [, hostname, name, namespace, domain = ''] = qualifiedName.exec(host) ?? [];
  if (name && namespace) {
    // `redis.shop.svc.temporal.svc` reads as one Service from the front, and as another from the end.
    if (domain.split('.').includes('svc')) return null;
    const form = /^(\.cluster\.local\.?)?$/.test(domain) ? 'certain' : 'possible';
    return { namespace, name, port, form, ...(hostname && { hostname }) };
  }
  const [, first, second] = shortName.exec(host) ?? [];
  if (!first || (second ?? first) === 'localhost') return null;
  return { namespace: second ?? podNamespace, name: first, port, form: second ? 'possible' : 'bare' };
}
