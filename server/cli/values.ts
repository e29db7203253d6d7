import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { formatDuration, parseDuration } from '@/lib/time';
import type { AddressMapping } from './config';

/** Its message completes "--flag …": the cause, then the mend. */
export class BadValue extends Error {}

/** `folder` is what a relative path is relative to. */
export type Reader<T> = (text: string, folder: string) => T;

function bad(text: string, wanted: string): never {
  throw new BadValue(`cannot be "${text}". Give ${wanted}.`);
}

export function name(text: string): string {
  return text || bad(text, 'a name');
}

export function path(text: string, folder: string): string {
  // No shell expands a tilde in a file, a variable or after `--flag=`.
  return text ? resolve(folder, text.replace(/^~(?=$|[/\\])/, homedir)) : bad(text, 'a path');
}

export function host(text: string): string {
  const bare = text.replace(/^\[(.*)\]$/, '$1');
  return isIP(bare) || /^[\w.-]+$/.test(bare) ? bare : bad(text, 'an address with no port, such as 127.0.0.1');
}

export function port(text: string): number {
  return /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : bad(text, 'a port from 0 to 65535');
}

export function namespace(text: string): string {
  const valid = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
  return valid ? text : bad(text, 'one Kubernetes namespace: lower-case letters, digits and hyphens');
}

export function clusterName(text: string): string {
  return /^[A-Za-z0-9][\w.-]*$/.test(text) ? text : bad(text, 'a name of letters, digits, dots and hyphens');
}

export function boolean(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : bad(text, 'true or false');
}

export function auth(text: string): 'none' {
  return text === 'none' ? text : bad(text, '"none", the only mode in this version, and put a login proxy in front');
}

export function duration(leastMs: number, mostMs = Number.MAX_SAFE_INTEGER): Reader<number> {
  return (text) => {
    const ms = parseDuration(text) ?? bad(text, 'a duration with its unit, such as 15s, 2m, 1h30m or 90d');
    if (ms < leastMs) bad(text, `at least ${formatDuration(leastMs)}`);
    return ms > mostMs ? bad(text, `at most ${formatDuration(mostMs)}`) : ms;
  };
}

export function baseUrl(text: string): string {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : null;
  if (url?.username || url?.password) throw new BadValue('holds a password, which every link would show. Remove it.');
  if (!url || url.search || url.hash) return bad(text, 'a URL that begins with https:// or http:// and has no ? or #');
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function addressMapping(text: string): AddressMapping {
  const [, cluster = null, from, to, toPort] =
    text.match(/^(?:([\w.-]+)\/)?([^=\s]+:[^=\s]+)\s*=\s*((?:[\w.-]+|\[[\da-fA-F:]+\]):(\d+))$/) ?? [];
  if (from && to && Number(toPort) > 0 && Number(toPort) <= 65_535) return { cluster, from, to };
  return bad(
    text,
    '[CLUSTER/]FROM=TO with a host and port on each side, such as temporal.temporal:7233=127.0.0.1:7233',
  );
}

export function addressPattern(text: string): string {
  const valid = /^(\*|([\w.*-]+|\[[\da-fA-F:*]+\]):[\d*]{1,5}|[\w.*-]+\*)$/.test(text);
  return valid ? text : bad(text, 'a host and port in which * matches any text, such as *.tmprl.cloud:7233');
}

/** Never quotes the text, which holds a password in a place that a malformed URL does not reveal. */
export function databaseUrl(text: string): string {
  if (!/^postgres(ql)?:\/\//.test(text)) throw new BadValue('must begin with postgres:// or postgresql://.');
  // A URL for a Unix socket may have a user and no host.
  const parsable = URL.canParse(text) || URL.canParse(text.replace('@/', '@socket/'));
  // An unencoded / ? or # in a password can leave a valid URL, with the rest of it in the path.
  if (parsable && !/^[^:]+:\/\/[^/?#@]*:[^/?#@]*[/?#][^=]*@|#/.test(text)) return text;
  throw new BadValue(
    'is not a valid URL. Give postgres://USER:PASSWORD@HOST:PORT/NAME, with the password percent-encoded.',
  );
}
