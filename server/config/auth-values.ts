import { isIP } from 'node:net';
import { isLoopback } from '../ip';
import { BadValue, bad, parseHttpUrl, type Reader } from './values';

export interface Subnet {
  address: string;
  prefix: number;
}

/** Kept as written: a closing slash is part of an issuer's name. */
export function issuer(text: string): string {
  const url = parseHttpUrl(text);
  if (text.includes('@')) throw new BadValue('holds a password. Remove it, and use --oidc-client-secret.');
  if (!url || url.search || url.hash) return bad(text, 'a URL that begins with https:// and has no ? or #');
  if (url.pathname.includes('/.well-known/')) return bad(text, 'the part before /.well-known/');
  return url.protocol === 'https:' || isLoopback(url.hostname) ? text : bad(text, 'an https:// URL');
}

export function email(text: string): string {
  return /^[^@\s*]+@[^@\s*]+$/.test(text) ? text.toLowerCase() : bad(text, 'one address, such as oncall@example.com');
}

export function domain(text: string): string {
  const bare = text.replace(/^@/, '').toLowerCase();
  return /^[a-z0-9-]+(\.[a-z0-9-]+)*$/.test(bare) ? bare : bad(text, 'one whole domain, such as example.com');
}

export function headerName(text: string): string {
  const valid = /^[A-Za-z][\w-]*$/.test(text) && !/^(authorization|cookie|host)$/i.test(text);
  return valid ? text : bad(text, "the header that holds the user's name, such as X-Forwarded-Email");
}

export function subnet(text: string): Subnet {
  const [, address = '', bits] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const most = isIP(address) === 6 ? 128 : 32;
  const prefix = Number(bits ?? most);
  if (!isIP(address) || prefix > most) return bad(text, 'an IP address or a range, such as 10.2.0.0/16');
  return prefix > 0 ? { address, prefix } : bad(text, "the proxy's own range: this one lets anyone name any user");
}

/** Its errors never quote the value. */
export function secret(shortest: number): Reader<string> {
  return (text) => {
    if (text === '') throw new BadValue('is empty. Give it a value, or leave it out.');
    if (text.length >= shortest) return text;
    throw new BadValue(`is too short. Give at least ${shortest} characters, as from "openssl rand -hex 32".`);
  };
}

export function token(text: string, folder: string): string {
  if (/[^!-~]|,/.test(text)) throw new BadValue('may hold only printable ASCII, with no space or comma.');
  return secret(16)(text, folder);
}
