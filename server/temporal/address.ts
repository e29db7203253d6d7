import type { ServiceAddress } from '@/lib/observation';
import { parseAddress } from '@/lib/observation/address';

/** Without a closing dot, as a certificate names it. */
export function hostOf(hostPort: string): string {
  return parseAddress(hostPort)?.host.replace(/^\[|[.\]]$/g, '') ?? hostPort;
}

/** As it is dialled: a closing dot stays, since it changes how the name is looked up. */
export function dialled(hostPort: string): string {
  const address = parseAddress(hostPort);
  return address ? `${address.host}:${address.port}` : hostPort;
}

/** One spelling, for comparing. */
export function spell(hostPort: string): string {
  const address = parseAddress(hostPort);
  return address ? `${address.host.replace(/\.$/, '')}:${address.port}` : hostPort;
}

/** Whether only a cluster's own DNS can answer for it, be it a Service's name or not. */
export function isInClusterDomain(hostPort: string): boolean {
  return /\.svc(\.cluster\.local)?$/.test(hostOf(hostPort));
}

/** Its usual spellings, shortest first. */
export function serviceNames({ hostname, name, namespace, port }: ServiceAddress): string[] {
  const host = [hostname, name, namespace].filter(Boolean).join('.');
  return ['', '.svc', '.svc.cluster.local'].map((suffix) => `${host}${suffix}:${port}`);
}
