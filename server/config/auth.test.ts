import { expect, test } from 'vitest';
import { UsageError } from '../startup-error';
import { loadConfig, readVariables } from './config';

function load(settings) {
  const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [`ROLLCALL_${name}`, value]));
  return loadConfig({}, readVariables(env, '/')).auth;
}

const oidc = { AUTH: 'oidc', OIDC_ISSUER: 'https://id.example/', OIDC_CLIENT_ID: 'rollcall', ALLOW_GROUP: 'sre' };
const proxy = { AUTH: 'proxy', TRUSTED_PROXY: '10.2.0.0/16,::1' };

test('reads both modes', () => {
  expect(load({ ...oidc, OIDC_SCOPE: 'groups openid', ALLOW_DOMAIN: '@Corp.Example' })).toMatchObject({
    issuer: 'https://id.example/',
    scopes: ['openid', 'email', 'profile', 'groups'],
    allowed: { groups: ['sre'], emails: [], domains: ['corp.example'] },
    sessionLifetimeMs: 12 * 3_600_000,
  });
  expect(load({ ...proxy, API_TOKEN: 'first-token-of-two,second-token-of-two' })).toEqual({
    mode: 'proxy',
    header: 'X-Forwarded-User',
    groupsHeader: 'X-Forwarded-Groups',
    access: null,
    tokens: ['first-token-of-two', 'second-token-of-two'],
    trusted: [
      { address: '10.2.0.0', prefix: 16 },
      { address: '::1', prefix: 128 },
    ],
  });
});

test.each([
  [{ ...oidc, OIDC_ISSUER: '' }, 'needs --oidc-issuer'],
  [{ ...oidc, OIDC_CLIENT_ID: '' }, 'needs --oidc-client-id'],
  [{ ...oidc, ALLOW_GROUP: '' }, 'needs --allow-group, --allow-email or --allow-domain'],
  [{ ...oidc, HOST: '0.0.0.0' }, 'needs --public-url'],
  [{ ...oidc, OIDC_ISSUER: 'http://id.example' }, 'Give an https:// URL'],
  [{ ...oidc, OIDC_ISSUER: 'https://id.example/.well-known/openid-configuration' }, 'the part before'],
  [{ ...oidc, OIDC_ISSUER: 'https://a:MARKER@id.example' }, 'holds a password'],
  [{ ...oidc, ALLOW_DOMAIN: '*.corp.example' }, 'one whole domain'],
  [{ ...oidc, ALLOW_EMAIL: 'corp.example' }, 'one address'],
  [{ ...oidc, SESSION_SECRET: 'MARKER' }, 'at least 32 characters'],
  [{ ...oidc, API_TOKEN: 'MARKER' }, 'at least 16 characters'],
  [{ ...oidc, API_TOKEN: 'Bearer MARKER-and-some-more' }, 'no space'],
  [{ ...oidc, TRUSTED_PROXY: '::1' }, '--trusted-proxy has no effect without --auth proxy'],
  [{ AUTH: 'proxy' }, 'needs --trusted-proxy'],
  [{ ...proxy, TRUSTED_PROXY: '0.0.0.0/0' }, 'lets anyone name any user'],
  [{ ...proxy, TRUSTED_PROXY: '10.0.0.0/33' }, 'an IP address or a range'],
  [{ ...proxy, TRUSTED_PROXY: 'proxy.example' }, 'an IP address or a range'],
  [{ ...proxy, PROXY_HEADER: 'Host' }, "holds the user's name"],
  [{ ...proxy, PROXY_GROUPS_HEADER: 'a b' }, "holds the user's groups"],
  [{ ...proxy, ALLOW_GROUP: 'sre' }, '--allow-group has no effect without --auth oidc'],
  [{ OIDC_CLIENT_SECRET: 'MARKER' }, '--oidc-client-secret has no effect'],
  [{ AUTH: 'none', API_TOKEN: 'MARKER-and-some-more' }, '--api-token has no effect'],
])('refuses %j, and quotes no secret', (settings, message) => {
  expect(() => load(settings)).toThrow(UsageError);
  expect(() => load(settings)).toThrow(message);
  expect(() => load(settings)).not.toThrow('MARKER');
});
