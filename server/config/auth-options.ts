import { DAY, HOUR, SECOND } from '@/lib/format/time';
import { isLoopback } from '../ip';
import * as read from './auth-values';
import type { Option, OptionValues } from './options';
import { asFlag } from './spelling';
import { UsageError } from './usage-error';
import { duration, name, oneOf } from './values';

const oidcOptions = {
  oidcIssuer: { placeholder: 'url', help: "the OpenID Connect provider's issuer", read: read.issuer },
  oidcClientId: { placeholder: 'id', help: "Rollcall's client ID at the provider", read: name },
  oidcClientSecret: { placeholder: 'secret', help: 'its secret (default: a public client)', read: read.secret(1) },
  oidcScope: {
    placeholder: 'scope',
    help: 'scope to ask for beside openid, email and profile',
    read: name,
    plural: 'oidcScopes',
  },
  oidcGroupsClaim: { placeholder: 'claim', help: "claim that lists a user's groups (default groups)", read: name },
  allowGroup: { placeholder: 'group', help: 'let in the members of a group', read: name, plural: 'allowGroups' },
  allowEmail: { placeholder: 'address', help: 'let in a verified address', read: read.email, plural: 'allowEmails' },
  allowDomain: {
    placeholder: 'domain',
    help: 'let in every verified address at a domain',
    read: read.domain,
    plural: 'allowDomains',
  },
  sessionSecret: {
    placeholder: 'secret',
    help: 'seals session cookies; the same on every replica (default: new at each start)',
    read: read.secret(32),
  },
  sessionLifetime: {
    placeholder: 'duration',
    help: 'time from signing in to being asked again (default 12h)',
    read: duration(SECOND, 14 * DAY),
  },
} satisfies Record<string, Option>;

const proxyOptions = {
  proxyHeader: {
    placeholder: 'name',
    help: 'header in which the proxy names the user (default X-Forwarded-User)',
    read: read.headerName,
  },
  trustedProxy: {
    placeholder: 'address[/bits]',
    help: 'believe that header only from here',
    read: read.subnet,
    plural: 'trustedProxies',
  },
} satisfies Record<string, Option>;

export const authOptions = {
  auth: {
    placeholder: 'none|proxy|oidc',
    help: 'how people sign in (default none, which off loopback must be asked for)',
    read: oneOf(['none', 'proxy', 'oidc']),
  },
  ...oidcOptions,
  ...proxyOptions,
  apiToken: {
    placeholder: 'token',
    help: 'bearer token for scripts and Prometheus',
    read: read.token,
    plural: 'apiTokens',
  },
} satisfies Record<string, Option>;

/** Emails and domains are in lower case. */
export interface AllowList {
  groups: string[];
  emails: string[];
  domains: string[];
}

export interface OidcConfig {
  mode: 'oidc';
  tokens: string[];
  issuer: string;
  clientId: string;
  clientSecret: string | null;
  scopes: string[];
  groupsClaim: string;
  allowed: AllowList;
  sessionSecret: string | null;
  sessionLifetimeMs: number;
}

export interface ProxyConfig {
  mode: 'proxy';
  tokens: string[];
  header: string;
  trusted: read.Subnet[];
}

export type AuthConfig = { mode: 'none' } | ProxyConfig | OidcConfig;

function needs(what: string): never {
  throw new UsageError(`--auth oidc needs ${what}.`);
}

function readOidc({ one, all }: OptionValues, host: string): OidcConfig {
  const issuer = one('oidcIssuer') ?? needs("--oidc-issuer, the provider's URL");
  const clientId = one('oidcClientId') ?? needs("--oidc-client-id, Rollcall's name at the provider");
  const allowed = { groups: all('allowGroup'), emails: all('allowEmail'), domains: all('allowDomain') };
  if (Object.values(allowed).flat().length === 0) {
    needs('--allow-group, --allow-email or --allow-domain, or anyone with an account at the provider would get in');
  }
  if (!isLoopback(host) && one('publicUrl') === null) needs('--public-url, to which the provider sends people back');
  return {
    mode: 'oidc',
    tokens: all('apiToken'),
    issuer,
    clientId,
    clientSecret: one('oidcClientSecret'),
    scopes: [...new Set(['openid', 'email', 'profile', ...all('oidcScope').flatMap((text) => text.split(/\s+/))])],
    groupsClaim: one('oidcGroupsClaim') ?? 'groups',
    allowed,
    sessionSecret: one('sessionSecret'),
    sessionLifetimeMs: one('sessionLifetime') ?? 12 * HOUR,
  };
}

function readProxy({ one, all }: OptionValues): ProxyConfig {
  const trusted = all('trustedProxy');
  if (trusted.length === 0) {
    throw new UsageError("--auth proxy needs --trusted-proxy, the proxy's address, or anyone could name any user.");
  }
  return { mode: 'proxy', tokens: all('apiToken'), header: one('proxyHeader') ?? 'X-Forwarded-User', trusted };
}

/** Whoever set one of these believes that it guards something. */
function refuseUnused({ all }: OptionValues, keys: string[], modes: string): void {
  const key = keys.find((candidate) => all(candidate as keyof typeof authOptions).length > 0);
  if (!key) return;
  const flag = asFlag(key);
  throw new UsageError(`${flag} has no effect without ${modes}. Add that, or remove ${flag}.`);
}

export function readAuthConfig(values: OptionValues, host: string): AuthConfig {
  const mode = values.one('auth');
  if (mode !== 'oidc') refuseUnused(values, Object.keys(oidcOptions), '--auth oidc');
  if (mode !== 'proxy') refuseUnused(values, Object.keys(proxyOptions), '--auth proxy');
  if (mode === 'oidc') return readOidc(values, host);
  if (mode === 'proxy') return readProxy(values);
  refuseUnused(values, ['apiToken'], '--auth oidc or --auth proxy');
  if (mode === null && !isLoopback(host)) {
    throw new UsageError(
      `On ${host}, anyone who can reach the port would see everything. Add --auth none to accept that, ` +
        'or have people sign in with --auth oidc or --auth proxy.',
    );
  }
  return { mode: 'none' };
}
