import { BlockList, isIP } from 'node:net';
import { ipFamily } from '../ip';

function isInRange(host: string, range: string): boolean {
  const [network = '', bits] = range.split('/');
  if (!isIP(host) || !isIP(network)) return false;
  const list = new BlockList();
  try {
    if (bits) list.addSubnet(network, Number(bits), ipFamily(network));
    else list.addAddress(network, ipFamily(network));
  } catch {
    return false;
  }
  return list.check(host, ipFamily(host));
}

function isExempt(host: string, port: string, entry: string): boolean {
  if (entry === '*' || isInRange(host, entry)) return true;
  const [, name = '', onlyPort = port] = /^\[?(.+?)\]?(?::(\d+))?$/.exec(entry.replace(/^\*\./, '.')) ?? [];
  return onlyPort === port && (host === name || host.endsWith(name.startsWith('.') ? name : `.${name}`));
}

/** The proxy that kubectl takes from the environment when the kubeconfig names none. Never one for loopback. */
export function proxyFromEnvironment(server: URL, env: NodeJS.Dict<string>): string | null {
  const variable = (name: string): string => (env[name] || env[name.toLowerCase()] || '').trim();
  const isSecure = server.protocol === 'https:';
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (isSecure ? '443' : '80');
  const exempt = [
    'localhost',
    '127.0.0.0/8',
    '::1',
    ...(variable('NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []),
  ];
  if (!proxy || exempt.some((entry) => isExempt(host, port, entry))) return null;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
