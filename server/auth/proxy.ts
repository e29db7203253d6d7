import type { IncomingMessage } from 'node:http';
import { BlockList } from 'node:net';
import { clip } from '@/lib/format/text';
import { HOUR } from '@/lib/format/time';
import type { ProxyConfig } from '../config/auth';
import { ipFamily } from '../ip';
import { sendNotice } from './notice';
import type { SignIn } from './visitor';

/** We never hear that the proxy's session has ended, so a stream must pass it again now and then. */
const RECHECK_MS = 12 * HOUR;

export function proxySignIn({ header, trusted }: ProxyConfig): SignIn {
  const proxies = new BlockList();
  for (const { address, prefix } of trusted) proxies.addSubnet(address, prefix, ipFamily(address));
  // The connection's own address: X-Forwarded-For is as easy to write as the user's name.
  const isTrusted = ({ socket: { remoteAddress } }: IncomingMessage): boolean =>
    remoteAddress !== undefined && proxies.check(remoteAddress, ipFamily(remoteAddress));

  return {
    async identify(request) {
      // Two values mean that the proxy added to what the visitor sent.
      const [value, ...others] = request.headersDistinct[header.toLowerCase()] ?? [];
      if (!isTrusted(request) || !value || others.length > 0) return null;
      const name = clip(Buffer.from(value, 'latin1').toString(), 200);
      return { user: { name, canSignOut: false }, until: Date.now() + RECHECK_MS };
    },
    greet(request, response) {
      const why = isTrusted(request)
        ? `The proxy did not name one user in the header ${header}. Check the proxy, and --proxy-header.`
        : `This request came from ${request.socket.remoteAddress}, which --trusted-proxy does not list.`;
      sendNotice(response, {
        status: 401,
        title: 'You are not signed in',
        lines: ['Open Rollcall through its sign-in proxy.', why],
        links: [],
      });
    },
  };
}
