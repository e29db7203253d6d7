import * as client from 'openid-client';
import { clip } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import type { OidcConfig } from '../config/auth';
import { type Claims, type Identity, identityOf, isAllowed } from './identity';

/** What ties the provider's answer to the browser that asked. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

const TIMEOUT_SECONDS = 5;
/** Short, so that an outage shows our page and not the browser's. It also caps the calls that strangers can cause. */
const DISCOVERY_KEPT_MS = 3 * SECOND;

/** Several providers mishandle the escaping in Basic, so it comes second. */
function authenticateWith(secret: string | null): client.ClientAuth {
  if (secret === null) return client.None();
  return (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesPost ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...rest);
  };
}

/** Messages and codes only: the library's errors also hold whole replies, tokens included. */
export function describeFailure(error: unknown): string {
  const parts: string[] = [];
  for (let cause = error; cause instanceof Error && !(cause instanceof SyntaxError); cause = cause.cause) {
    parts.push(cause.message);
    if (cause.cause instanceof Response) parts.push(`HTTP ${cause.cause.status}`);
  }
  if (error instanceof client.ResponseBodyError || error instanceof client.AuthorizationResponseError) {
    parts.push(error.error);
  }
  if (error instanceof client.WWWAuthenticateChallengeError) parts.push(error.cause[0]?.parameters.error ?? '');
  return clip([...new Set(parts)].filter(Boolean).join(': '), 300);
}

/** Called only while someone signs in, so its outage never touches the start, or those who are in. */
export class Provider {
  private discovery: Promise<client.Configuration> | null = null;
  private known: client.Configuration | null = null;

  constructor(private readonly config: OidcConfig) {}

  discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.config;
    const url = new URL(issuer);
    // The settings allow plain HTTP on loopback only.
    const options = {
      timeout: TIMEOUT_SECONDS,
      execute: url.protocol === 'http:' ? [client.allowInsecureRequests] : [],
    };
    this.discovery ??= client
      .discovery(url, clientId, undefined, authenticateWith(clientSecret), options)
      .then((found) => {
        this.known = found;
        return found;
      })
      .finally(() => {
        setTimeout(() => {
          this.discovery = null;
        }, DISCOVERY_KEPT_MS).unref();
      });
    return this.discovery;
  }

  /** `afresh` asks for the password even if the provider still knows the browser. */
  async signInUrl(callback: string, { state, nonce, verifier }: Challenge, afresh: boolean): Promise<string> {
    return client.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: callback,
      scope: this.config.scopes.join(' '),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      ...(afresh && { prompt: 'login' }),
    }).href;
  }

  /** Redeems the code in the callback's URL. The tokens are then dropped. */
  async identify(callback: URL, { state, nonce, verifier }: Challenge): Promise<Identity> {
    const server = this.known ?? (await this.discover());
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await client.authorizationCodeGrant(server, callback, checks);
    const claims: Claims = tokens.claims() ?? {};
    const identity = identityOf([claims], this.config);
    if (!server.serverMetadata().userinfo_endpoint) return identity;
    try {
      // Many providers keep the address or the groups out of the ID token.
      const info = await client.fetchUserInfo(server, tokens.access_token, String(claims.sub));
      return identityOf([claims, info], this.config);
    } catch (error) {
      // Without its groups, a session would show too little for as long as it lasts.
      const lacksGroups = this.config.access !== null && identity.groups.length === 0;
      if (isAllowed(identity, this.config.allowed) && !lacksGroups) return identity;
      throw error;
    }
  }

  /** Null when the provider has no such page, or is down. */
  async signOutUrl(): Promise<string | null> {
    try {
      return client.buildEndSessionUrl(this.known ?? (await this.discover())).href;
    } catch {
      return null;
    }
  }
}
