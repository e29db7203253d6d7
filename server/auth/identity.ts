import { clip } from '@/lib/format/text';
import type { AllowList, OidcConfig } from '../config/auth';

export type Claims = Record<string, unknown>;

/** As much of a person as the allow-list and the page's header need. It must fit in a cookie. */
export interface Identity {
  name: string;
  /** Null unless the provider has verified it. */
  email: string | null;
  /** A few of their groups that the allow-list names. */
  groups: string[];
}

const GROUPS_KEPT = 5;

function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Auth0's claims have dots in their names, and Keycloak's are nested. */
function groupsIn(claims: Claims, claim: string): unknown[] {
  const nested = claim.split('.').reduce<unknown>((parent, key) => (parent as Claims | undefined)?.[key], claims);
  return [claims[claim] ?? nested].flat();
}

function verifiedEmail({ email, email_verified }: Claims): string | undefined {
  // Amazon Cognito writes its booleans as text.
  if (email_verified !== true && email_verified !== 'true') return undefined;
  // ASCII only: toLowerCase would also turn the Kelvin sign into a k.
  return /^[^@]{1,64}@[^@]{1,255}$/.exec(text(email) ?? '')?.[0].replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

/** `sources` are the ID token's claims, then the user info. One never vouches for the other's address. */
export function identityOf(sources: Claims[], config: Pick<OidcConfig, 'groupsClaim' | 'allowed'>): Identity {
  const names = ['email', 'preferred_username', 'name', 'sub'].flatMap((key) => sources.map((each) => text(each[key])));
  const theirs = sources.flatMap((claims) => groupsIn(claims, config.groupsClaim));
  return {
    name: clip(names.find(Boolean) ?? '', 100),
    email: sources.map(verifiedEmail).find(Boolean) ?? null,
    groups: config.allowed.groups.filter((group) => theirs.includes(group)).slice(0, GROUPS_KEPT),
  };
}

export function isAllowed({ email, groups }: Identity, allowed: AllowList): boolean {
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
