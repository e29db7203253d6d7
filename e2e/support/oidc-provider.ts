import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Page } from '@playwright/test';
import Provider from 'oidc-provider';
import { freePort } from '../lab/host/sandbox';

export const CLIENT_SECRET = 'MARKER+client/secret';

const accounts: Record<string, object> = {
  'on-call': { email: 'on-call@corp.example', email_verified: true },
  contractor: { email: 'contractor@partner.example', email_verified: true, groups: ['dev', 'sre'] },
  stranger: { email: '<b>stranger</b>@other.example', email_verified: true, groups: ['dev'] },
  // As in a large company, whose provider names each group by an ID.
  manager: { name: 'manager', groups: [...Array.from({ length: 600 }, () => randomUUID()), 'storefront'] },
  unverified: { email: 'unverified@corp.example', email_verified: false },
};

export interface OidcProvider {
  issuer: string;
  /** With no allow-list. */
  clientFlags: string[];
  /** Let in the group `sre` and the domain `corp.example`. */
  flags: string[];
  up(): Promise<void>;
  down(): Promise<void>;
}

/** The package's own development pages load a font from the internet. This one asks for a name and grants all. */
async function interact(provider: Provider, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === 'GET') {
    response.setHeader('Content-Type', 'text/html');
    response.end('<link rel="icon" href="data:,"><form method="post"><input name="name" aria-label="Account"></form>');
    return;
  }
  const accountId = new URLSearchParams(await text(request)).get('name');
  if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId, clientId: 'rollcall' });
  grant.addOIDCScope(String(params.scope));
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** A real provider, not yet up. It is at `localhost`, which to a browser is another site than 127.0.0.1. */
export async function createProvider(dashboards: string[]): Promise<OidcProvider> {
  const port = await freePort();
  const issuer = `http://localhost:${port}`;
  const callbacks = dashboards.map((url) => `${url}/auth/callback`);
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'rollcall', client_secret: CLIENT_SECRET, redirect_uris: callbacks }],
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['for the tests'] },
    pkce: { required: () => true },
    claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  const handle = provider.callback();
  const server = createServer((request, response) => {
    if (!request.url?.startsWith('/interaction/')) void handle(request, response);
    else interact(provider, request, response).catch((error) => response.writeHead(500).end(String(error)));
  });
  const clientFlags = [
    ...['--auth', 'oidc', '--oidc-issuer', issuer, '--oidc-scope', 'groups'],
    ...['--oidc-client-id', 'rollcall', '--oidc-client-secret', CLIENT_SECRET],
  ];
  return {
    issuer,
    clientFlags,
    flags: [...clientFlags, '--allow-group', 'sre', '--allow-domain', 'corp.example'],
    up: async () => void (await once(server.listen(port, '127.0.0.1'), 'listening')),
    down: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

/** On the provider's page. An empty name cancels. */
export async function signInAs(page: Page, account: string): Promise<void> {
  await page.getByLabel('Account').fill(account);
  await page.getByLabel('Account').press('Enter');
}
