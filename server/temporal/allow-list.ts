import type { ServiceName } from '@/lib/observation/address';
import { hostOf, serviceNames, spell } from './address';
import type { Endpoint } from './endpoint';
import { AccessError } from './errors';

function matches(pattern: string, address: string): boolean {
  const parts = pattern.toLowerCase().split('*');
  const source = parts.map((part) => part.replace(/[^\w-]/g, '\\$&')).join('.*');
  return new RegExp(`^${source}$`).test(address);
}

/** An empty list allows all. A pattern without a port allows any. */
export function isAllowed(patterns: string[], hostPort: string): boolean {
  const address = spell(hostPort);
  // No name is longer, and a Connection's author must not choose how long matching takes.
  if (patterns.length > 0 && address.length > 260) return false;
  const spellings = [address, address.replace(/:\d+$/, '')];
  return patterns.length === 0 || patterns.some((pattern) => spellings.some((each) => matches(pattern, each)));
}

/** A tunnel goes by the first labels alone, so `*.tmprl.cloud` must not let in `redis.shop.svc.tmprl.cloud`. */
export function isServiceAllowed(patterns: string[], hostPort: string, service: ServiceName): boolean {
  const forServices = patterns.filter((pattern) => /\.svc([.:]|$)/i.test(pattern) || !pattern.includes('*'));
  // Without its `.svc`, a pod's name or one under another domain would pass for a public name.
  const needsSvc = service.hostname || (service.form === 'possible' && hostOf(hostPort).split('.').length > 2);
  const names = serviceNames(service).slice(needsSvc ? 1 : 0);
  return (
    names.some((name) => isAllowed(patterns, name)) || (forServices.length > 0 && isAllowed(forServices, hostPort))
  );
}

/** Whether the patterns leave some way to follow the plan: to its address, or through a tunnel to its Service. */
export function isEndpointAllowed(patterns: string[], { kind, address, service }: Endpoint): boolean {
  if (isAllowed(patterns, address)) return true;
  if (!service || (kind !== 'tunnel' && service.form !== 'certain')) return false;
  return isServiceAllowed(patterns, address, service);
}

export function notAllowed(address: string): AccessError {
  return new AccessError('forbidden', `--temporal-allow does not include ${address}`, { notAllowed: spell(address) });
}
