import type { IncomingMessage } from 'node:http';

/** As it was sent: `new URL` would resolve dot segments, and take a second leading slash for a host. */
export function pathOf({ url = '' }: IncomingMessage): string {
  return url.split('?')[0] ?? '';
}
