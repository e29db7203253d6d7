import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { clip } from '@/lib/format/text';
import type { OidcConfig } from '../config/auth';
import type { Cookies } from './cookies';
import type { GroupCodec, PackedGroups } from './group-codec';
import { type Identity, isAllowed } from './identity';
import type { Seal } from './seal';
import type { SignOuts } from './sign-outs';

/** What the cookie holds. Its `groups` are a few that the allow-list names. */
export interface SealedSession extends Identity {
  id: string;
  until: number;
  /** The cookies of a Rollcall that had no `access` lack it. */
  membership?: { count: number; first: string[]; packed: PackedGroups };
}

export interface Session extends SealedSession {
  /** Those of their groups that `access` names. */
  accessGroups: string[];
}

const COOKIE = 'session';
const ALLOWED_KEPT = 5;
const NAMES_BYTES = 300;
/** Sealed, this stays under the 4,096 bytes that a browser keeps of a cookie. */
const SESSION_BYTES = 2900;

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function firstNames(groups: string[]): string[] {
  const names = groups.slice(0, 20).map((group) => clip(group, 60));
  return names.filter((_, index) => bytesOf(names.slice(0, index + 1)) <= NAMES_BYTES);
}

/** A session is its cookie, so any replica with the same secret accepts it. */
export class Sessions {
  constructor(
    private readonly config: Pick<OidcConfig, 'allowed' | 'access' | 'sessionLifetimeMs'>,
    private readonly cookies: Cookies,
    private readonly seal: Seal<SealedSession>,
    private readonly codec: GroupCodec,
    private readonly signOuts: SignOuts,
  ) {}

  async start(response: ServerResponse, { name, email, groups }: Identity): Promise<void> {
    const lifeMs = this.config.sessionLifetimeMs;
    const allowed = this.config.allowed.groups.filter((group) => groups.includes(group)).slice(0, ALLOWED_KEPT);
    const person = { name, email, groups: allowed, id: randomUUID(), until: Date.now() + lifeMs };
    const known = { count: groups.length, first: firstNames(groups) };
    const packed = this.codec.pack(groups, SESSION_BYTES - bytesOf([person, known]));
    const session = { ...person, membership: { ...known, packed } };
    this.cookies.set(response, COOKIE, await this.seal.close(session, session.until), lifeMs);
  }

  /** The settings are asked again each time, so a change of them applies to every session. */
  async find(request: IncomingMessage): Promise<Session | null> {
    const session = await this.open(request);
    if (!session || !isAllowed(session, this.config.allowed) || (await this.signOuts.has(session.id))) return null;
    const accessGroups = this.config.access ? this.codec.unpack(session.membership?.packed) : [];
    return accessGroups && { ...session, accessGroups };
  }

  /** False while only this process knows of it. */
  async end(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    this.cookies.clear(response, COOKIE);
    // Also one that today's settings refuse, since tomorrow's may not.
    const session = await this.open(request);
    return !session || this.signOuts.add(session);
  }

  private async open(request: IncomingMessage): Promise<SealedSession | null> {
    const session = await this.seal.open(this.cookies.read(request).get(COOKIE));
    return session && session.until > Date.now() ? session : null;
  }
}
