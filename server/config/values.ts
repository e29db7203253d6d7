import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { anyCase, anyText, give, type Kind, text } from '@/lib/settings/values';
import { isLoopback } from '../ip';

export function path(folder: string): Kind<string> {
  // No shell expands a tilde in a file, a variable or after `--flag=`.
  const absolute = (given: string): string => resolve(folder, given.replace(/^~(?=$|[/\\])/, homedir));
  return anyText.refine(Boolean, give('a path')).transform(absolute);
}

const unbracketed = (address: string): string => address.replace(/^\[(.*)\]$/, '$1');

export const host = anyText
  .refine(
    (given) => isIP(unbracketed(given)) || /^[\w.-]+$/.test(unbracketed(given)),
    give('an address with no port, such as 127.0.0.1'),
  )
  .transform(unbracketed);

const LAST_PORT = 65_535;
const notPort = give(`a port from 0 to ${LAST_PORT}`);

export const port = text
  .regex(/^\d+$/, notPort)
  .refine((digits) => Number(digits) <= LAST_PORT, notPort)
  .transform(Number)
  .meta({ type: ['string', 'integer'], minimum: 0, maximum: LAST_PORT });

export const namespace = text
  .regex(
    /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
    give('one Kubernetes namespace: lower-case letters, digits and hyphens'),
  )
  .meta({ type: ['string', 'integer'], minimum: 0 });

export const namespacePattern = text
  .regex(
    /^([A-Za-z0-9*][\w.*-]*\/)?[a-z0-9*]([-a-z0-9*]{0,61}[a-z0-9*])?$/,
    give('one NAMESPACE or CLUSTER/NAMESPACE, in which * matches any text, such as shop-* or prod/shop'),
  )
  .meta({ type: ['string', 'integer'], minimum: 0 });

export const labelKey = text.regex(
  /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/,
  give('the key of one Kubernetes label, such as team or example.com/owner'),
);

export const clusterName = text
  .regex(/^[A-Za-z0-9][\w.-]*$/, give('a name of letters, digits, dots and hyphens'))
  .meta({ type: ['string', 'number'], minimum: 0 });

/** Null unless it is an http or https URL with no ? or #. */
function plainUrl(given: string): URL | null {
  const url = /^https?:\/\//i.test(given) ? URL.parse(given) : null;
  return url?.search || url?.hash ? null : url;
}

/** With no closing slash. */
export const baseUrl = text
  .refine(
    (given) => !URL.parse(given)?.username && !URL.parse(given)?.password,
    'holds a password, which every link would show. Remove it.',
  )
  .refine(plainUrl, give('a URL that begins with https:// or http:// and has no ? or #'))
  .transform((given) => new URL(given))
  .transform(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''))
  .meta({ pattern: `^${anyCase('https?')}://[^/?#@]+(/[^?#]*)?$` });

/** Kept as written: a closing slash is part of an issuer's name. */
export const issuer = text
  .refine((given) => !given.includes('@'), 'holds a password. Remove it, and use --oidc-client-secret.')
  .refine(plainUrl, { ...give('a URL that begins with https:// and has no ? or #'), abort: true })
  .refine((given) => !new URL(given).pathname.includes('/.well-known/'), give('the part before /.well-known/'))
  .refine((given) => /^https:/i.test(given) || isLoopback(new URL(given).hostname), give('an https:// URL'));

const mappingForm = /^(?:([\w.-]+)\/)?([^=\s]+:[^=\s]+)\s*=\s*((?:[\w.-]+|\[[\da-fA-F:]+\]):(\d+))$/;
const notMapping = give(
  '[CLUSTER/]FROM=TO with a host and port on each side, such as temporal.temporal:7233=127.0.0.1:7233',
);

/** Its `cluster` is null for any cluster. */
export const addressMapping = text
  .regex(mappingForm, notMapping)
  .refine((given) => {
    const toPort = Number(mappingForm.exec(given)?.[4]);
    return toPort > 0 && toPort <= LAST_PORT;
  }, notMapping)
  .transform((given) => {
    const [, cluster = null, from = '', to = ''] = mappingForm.exec(given) ?? [];
    return { cluster, from, to };
  });

export const addressPattern = text.regex(
  /^([\w.*-]+|\[[\da-fA-F:*]+\])(:[\d*]{1,5})?$/,
  give('a host and port, or a host alone, in which * matches any text, such as *.tmprl.cloud:7233'),
);

function isSoundDatabaseUrl(url: string): boolean {
  // A URL for a Unix socket may have a user and no host.
  const parsable = URL.canParse(url) || URL.canParse(url.replace('@/', '@socket/'));
  // An unencoded / ? or # in a password can leave a valid URL, with the rest of it in the path.
  return parsable && !/^[^:]+:\/\/[^/?#@]*:[^/?#@]*[/?#][^=]*@|#/.test(url);
}

/** Its errors never quote the text, which holds a password in a place that a malformed URL does not reveal. */
export const databaseUrl = text
  .regex(/^postgres(ql)?:\/\//, 'must begin with postgres:// or postgresql://.')
  .refine(
    isSoundDatabaseUrl,
    'is not a valid URL. Give postgres://USER:PASSWORD@HOST:PORT/NAME, with the password percent-encoded.',
  );

export const email = text.regex(/^[^@\s*]+@[^@\s*]+$/, give('one address, such as oncall@example.com')).toLowerCase();

export const domain = text
  .regex(/^@?[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$/, give('one whole domain, such as example.com'))
  .transform((given) => given.replace(/^@/, '').toLowerCase());

export const headerName = text.refine(
  (given) => /^[A-Za-z][\w-]*$/.test(given) && !/^(authorization|cookie|host)$/i.test(given),
  give("the header that holds the user's name, such as X-Forwarded-Email"),
);

export const groupsHeaderName = text.refine(
  (given) => headerName.safeParse(given).success,
  give("the header that holds the user's groups, such as X-Forwarded-Groups"),
);

/** The prefix is NaN when the text is no subnet. */
function toSubnet(given: string): { address: string; prefix: number } {
  const [, address = '', bits] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(given) ?? [];
  const most = isIP(address) === 6 ? 128 : 32;
  const prefix = Number(bits ?? most);
  return { address, prefix: isIP(address) && prefix <= most ? prefix : NaN };
}

export const subnet = text
  .refine((given) => toSubnet(given).prefix >= 0, give('an IP address or a range, such as 10.2.0.0/16'))
  .refine((given) => toSubnet(given).prefix > 0, give("the proxy's own range: this one lets anyone name any user"))
  .transform(toSubnet);

/** Its errors never quote the value. */
export function secret(shortest: number): Kind<string> {
  return anyText
    .refine(Boolean, 'is empty. Give it a value, or leave it out.')
    .refine(
      ({ length }) => length >= shortest,
      `is too short. Give at least ${shortest} characters, as from "openssl rand -hex 32".`,
    );
}

export const token = anyText
  .refine((given) => !/[^!-~]|,/.test(given), 'may hold only printable ASCII, with no space or comma.')
  .pipe(secret(16));
