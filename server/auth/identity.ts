import { clip } from '@/lib/format/text';
import type { AllowList, OidcConfig } from '../config/auth';

export type Claims = Record<string, unknown>;

/** As much of a person as the allow-list, `access` and the page's header need. */
export interface Identity {
  name: string;
  /** Null unless the provider has verified it. */
  email: string | null;
  groups: string[];
}

function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Auth0's claims have dots in their names, and Keycloak's are nested. */
function groupsIn(claims: Claims, claim: string): unknown[] {
  const nested = claim.split('.').reduce<unknown>((parent, key) => (parent as Claims | undefined)?.[key], claims);
  return [claims[claim] ?? nested].flat();
}

/** In lower case, if it is an address. */
export function emailIn(given: string): string | undefined {
  // ASCII only: toLowerCase would also turn the Kelvin sign into a k.
  return /^[^@]{1,64}@[^@]{1,255}$/.exec(given)?.[0].replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

function verifiedEmail({ email, email_verified }: Claims): string | undefined {
  // Amazon Cognito writes its booleans as text.
  if (email_verified !== true && email_verified !== 'true') return undefined;
  return emailIn(text(email) ?? '');
}

/** `sources` are the ID token's claims, then the user info. One never vouches for the other's address. */
export function identityOf(sources: Claims[], config: Pick<OidcConfig, 'groupsClaim'>): Identity {
  const names = ['email', 'preferred_username', 'name', 'sub'].flatMap((key) => sources.map((each) => text(each[key])));
  const theirs = sources.flatMap((claims) => groupsIn(claims, config.groupsClaim));
  return {
    name: clip(names.find(Boolean) ?? '', 100),
    email: sources.map(verifiedEmail).find(Boolean) ?? null,
    groups: [...new Set(theirs.flatMap((group) => text(group) ?? []))],
  };
}

/** The settings let the allow-list be empty only when `access` decides. */
export function isAllowed({ email, groups }: Identity, allowed: AllowList): boolean {
  if (Object.values(allowed).every(({ length }) => length === 0)) return true;
  if (groups.some((group) => allowed.groups.includes(group))) return true;
  return email !== null && (allowed.emails.includes(email) || allowed.domains.includes(email.split('@')[1] ?? ''));
}

/** What to mend, without telling a stranger who is on the list. */
export function explainRefusal({ email }: Identity, { allowed, groupsClaim }: OidcConfig): string[] {
  const byEmail = allowed.emails.length + allowed.domains.length > 0;
  return [
    byEmail && (email ? 'That address is not on the list.' : 'The provider did not give a verified email address.'),
    allowed.groups.length > 0 && `The provider named no allowed group in the claim “${groupsClaim}”.`,
  ].filter((line) => line !== false);
}
