import { BlockList, isIP } from 'node:net';
import { ipFamily } from '../ip';

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  return isIP(bare) === 0 ? /(^|\.)localhost\.?$/i.test(bare) : loopback.check(bare, ipFamily(bare));
}
