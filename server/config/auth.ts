import type { Option } from '@/lib/settings/option';
import { isLoopback } from '../ip';
import { UsageError } from '../startup-error';
import { flagOf, type Written } from './layers';
import type { OptionValues } from './options';

export type OidcConfig = ReturnType<typeof readOidc>;
export type ProxyConfig = ReturnType<typeof readProxy>;
export type AuthConfig = { mode: 'none' } | ProxyConfig | OidcConfig;

/** Emails and domains are in lower case. */
export type AllowList = OidcConfig['allowed'];

function needs(what: string): never {
  throw new UsageError(`--auth oidc needs ${what}.`);
}

function readOidc(values: OptionValues) {
  const issuer = values.oidcIssuer ?? needs("--oidc-issuer, the provider's URL");
  const clientId = values.oidcClientId ?? needs("--oidc-client-id, Rollcall's name at the provider");
  const allowed = { groups: values.allowGroups, emails: values.allowEmails, domains: values.allowDomains };
  if (Object.values(allowed).flat().length === 0 && !values.access) {
    needs(
      '--allow-group, --allow-email or --allow-domain, or the access setting, or anyone with an account at the provider would get in',
    );
  }
  if (!isLoopback(values.host) && !values.publicUrl) needs('--public-url, to which the provider sends people back');
  return {
    mode: 'oidc' as const,
    tokens: values.apiTokens,
    issuer,
    clientId,
    clientSecret: values.oidcClientSecret,
    scopes: [...new Set(['openid', 'email', 'profile', ...values.oidcScopes.flatMap((text) => text.split(/\s+/))])],
    groupsClaim: values.oidcGroupsClaim,
    allowed,
    access: values.access,
    sessionSecret: values.sessionSecret,
    sessionLifetimeMs: values.sessionLifetimeMs,
  };
}

function readProxy(values: OptionValues, written: Written | undefined) {
  const { apiTokens, proxyHeader, proxyGroupsHeader, trustedProxies, access } = values;
  if (trustedProxies.length === 0) {
    throw new UsageError("--auth proxy needs --trusted-proxy, the proxy's address, or anyone could name any user.");
  }
  for (const [index, { groups }] of access?.entries() ?? []) {
    const at = groups.findIndex((group) => group.includes(','));
    if (at < 0) continue;
    throw new UsageError(
      `${written?.origin([index, 'groups', at])} holds a comma, which in a proxy's header parts two groups. Write a list, such as [a, b].`,
    );
  }
  return {
    mode: 'proxy' as const,
    tokens: apiTokens,
    header: proxyHeader,
    groupsHeader: proxyGroupsHeader,
    trusted: trustedProxies,
    access,
  };
}

/** `given` are the rows that someone has set, and `access` is that row as it was written. */
export function readAuthConfig(values: OptionValues, given: Option[], access?: Written): AuthConfig {
  const { authMode, host } = values;
  if (access && (authMode ?? 'none') === 'none') {
    throw new UsageError(
      `${access.origin([])} needs people to sign in. Add --auth oidc or --auth proxy, or remove it.`,
    );
  }
  // Whoever set one of these believes that it guards something.
  const idle = given.find(({ needsAuth }) => needsAuth && !needsAuth.includes(authMode ?? 'none'));
  if (idle) {
    const modes = idle.needsAuth?.map((mode) => `--auth ${mode}`).join(' or ');
    throw new UsageError(`${flagOf(idle)} has no effect without ${modes}. Add that, or remove ${flagOf(idle)}.`);
  }
  if (authMode === 'oidc') return readOidc(values);
  if (authMode === 'proxy') return readProxy(values, access);
  if (authMode === null && !isLoopback(host)) {
    throw new UsageError(
      `On ${host}, anyone who can reach the port would see everything. Add --auth none to accept that, ` +
        'or have people sign in with --auth oidc or --auth proxy.',
    );
  }
  return { mode: 'none' };
}
