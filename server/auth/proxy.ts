import type { IncomingMessage } from 'node:http';
import { BlockList } from 'node:net';
import { clip } from '@/lib/format/text';
import { HOUR } from '@/lib/format/time';
import type { ProxyConfig } from '../config/auth';
import { sendNotice } from '../http/notice';
import { ipFamily } from '../ip';
import { listGroups } from './access';
import { emailIn } from './identity';
import type { SignIn } from './visitor';

/** We never hear that the proxy's session has ended, so a stream must pass it again now and then. */
const RECHECK_MS = 12 * HOUR;

/** Node reads a header's bytes as Latin-1. */
function valuesOf(request: IncomingMessage, header: string): string[] {
  return (request.headersDistinct[header.toLowerCase()] ?? []).map((value) => Buffer.from(value, 'latin1').toString());
}

export function proxySignIn({ header, groupsHeader, trusted, access }: ProxyConfig): SignIn {
  const proxies = new BlockList();
  for (const { address, prefix } of trusted) proxies.addSubnet(address, prefix, ipFamily(address));
  // The connection's own address: X-Forwarded-For is as easy to write as the user's name.
  const isTrusted = ({ socket: { remoteAddress } }: IncomingMessage): boolean =>
    remoteAddress !== undefined && proxies.check(remoteAddress, ipFamily(remoteAddress));

  /** A header that comes twice means that the proxy added to what the visitor sent. */
  function findFault(request: IncomingMessage): string | null {
    if (!isTrusted(request)) {
      return `This request came from ${request.socket.remoteAddress}, which --trusted-proxy does not list.`;
    }
    const users = valuesOf(request, header);
    if (users.length !== 1 || !users[0]) {
      return `The proxy did not name one user in the header ${header}. Check the proxy, and --proxy-header.`;
    }
    return access && valuesOf(request, groupsHeader).length > 1
      ? `The proxy sent the header ${groupsHeader} more than once. It must send one, with commas between the groups.`
      : null;
  }

  return {
    async identify(request) {
      if (findFault(request)) return null;
      const [name = ''] = valuesOf(request, header);
      const [listed = ''] = valuesOf(request, groupsHeader);
      const groups = listed.split(',').flatMap((group) => group.trim() || []);
      const describe = (): string[] => [
        groups.length > 0
          ? `Your groups: ${listGroups(groups)}.`
          : `The proxy named no group in the header ${groupsHeader}.`,
      ];
      const user = { name: clip(name, 200), canSignOut: false };
      return { user, email: emailIn(name) ?? null, groups, describe, until: Date.now() + RECHECK_MS };
    },
    greet(request, response) {
      sendNotice(response, {
        status: 401,
        title: 'You are not signed in',
        lines: ['Open Rollcall through its sign-in proxy.', findFault(request) ?? ''],
        links: [],
      });
    },
  };
}
